#include "session/api/call.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "nanolap_session.h"

/* Not a __thread array: all of the library's must fit in what dlopen() can spare. */
static pthread_key_t message_key;
static bool has_key;

static void make_key(void)
{
    has_key = pthread_key_create(&message_key, free) == 0;
}

static bool key_exists(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_key);
    return has_key;
}

static void keep_message(const char *text)
{
    if (!key_exists())
        return;
    char *before = pthread_getspecific(message_key), *copy = strdup(text);
    free(pthread_setspecific(message_key, copy) == 0 ? before : copy);
}

const char *nanolap_error(void)
{
    const char *text = key_exists() ? pthread_getspecific(message_key) : NULL;
    return text ? text : "";
}

void call_begin(struct call *call)
{
    call->host_errno = errno;
    call->error.text[0] = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &call->cancel_state);
}

int call_end(struct call *call, int status)
{
    if (status < 0)
        keep_message(*call->error.text ? call->error.text : strerror(-status));
    pthread_setcancelstate(call->cancel_state, NULL);
    errno = call->host_errno;
    return status;
}

int call_runtime(const struct runtime **runtime, struct error *error)
{
    *runtime = runtime_get();
    if (*runtime && (*runtime)->pool_magic == POOL_MAGIC)
        return 0;
    if (*runtime)
        error_set(error, EPROTO, "another release of nanolap was loaded into the process first");
    return *runtime ? -EPROTO : -ENOMEM;
}

int call_patch_failed(int status, struct error *error)
{
    return error_set(error, -status, "cannot switch probes: %s",
                     status == -EPERM ? PATCH_REFUSED : strerror(-status));
}
