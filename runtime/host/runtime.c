/* Starting up. Nothing happens in a process until a module with probes is loaded into it. */
#include "runtime/host/runtime.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "runtime/host/doors.h"
#include "runtime/host/entry.h"
#include "runtime/host/environment.h"
#include "runtime/host/listener.h"
#include "runtime/host/patch.h"
#include "runtime/host/ring.h"
#include "runtime/host/sites.h"
#include "runtime/host/switchboard.h"
#include "runtime/host/table.h"

/* See the end of nanolap.h. */
EXPORT int nanolap_linked_ = 1;

static int open_status;
static _Atomic bool has_started;

static void main_thread_ended(void *unused)
{
    (void)unused;
    listener_stop();
}

/* Its end is seen by a key's destructor. */
static void mark_main_thread(void)
{
    static pthread_key_t key;
    static bool has_key;
    has_key = has_key || pthread_key_create(&key, main_thread_ended) == 0;
    if (has_key && gettid() == getpid())
        pthread_setspecific(key, &key);
}

static void forked(void)
{
    const int saved = errno;
    switchboard_forked();
    mark_main_thread();
    listener_forked();
    errno = saved;
}

static bool has_wide_state(void)
{
#ifdef __x86_64__
    unsigned eax, ebx, ecx, edx;
    __cpuid(1, eax, ebx, ecx, edx);
    return ecx & bit_OSXSAVE;
#else
    return getauxval(AT_HWCAP) & HWCAP_SVE;
#endif
}

#pragma weak dladdr
#pragma weak dlsym
/* Keeps a module that is loaded from ever being unloaded. NULL in a static host. */
static void *module_keep(const char *name)
{
    if (!dlsym)
        return NULL;
    /* To name it outright would make the linker warn in every static host. */
    __typeof__(dlopen) *reopen = (__typeof__(reopen))dlsym(RTLD_DEFAULT, "dlopen");
    void *module = reopen ? reopen(name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) : NULL;
    if (!module)
        dlerror();
    return module;
}

static void ask_loader(void)
{
    /* A plugin may be linked with libnanolap.a, and our thread and patches must not outlive it. */
    Dl_info module;
    if (dladdr && dladdr(&open_status, &module))
        module_keep(module.dli_fname);
#ifdef __x86_64__
    void *vdso = getauxval(AT_SYSINFO_EHDR) ? module_keep("linux-vdso.so.1") : NULL;
    if (vdso)
        entry_clock = (int (*)(clockid_t, struct timespec *))dlsym(vdso, "__vdso_clock_gettime");
#endif
}

static void open_once(void)
{
    entry_has_wide_state = has_wide_state();
    open_status = switchboard_open();
    if (open_status < 0)
        return;
    patch_prepare();
    environment_read();
    /* Many allocators add their fork handlers on first use, and ours must nest inside them. */
    void *volatile first_use = malloc(1);
    free(first_use);
    pthread_atfork(switchboard_before_fork, switchboard_after_fork, forked);
}

static int runtime_open(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Atomic bool is_pinned;
    pthread_once(&once, open_once);
    /* Not inside the above: it runs our module's constructors if they are due, and they come here.
     */
    if (open_status == 0 && !atomic_exchange(&is_pinned, true))
        ask_loader();
    return open_status;
}

static void start(void)
{
    if (!has_started && !atomic_exchange(&has_started, true) &&
        environment_wants_listener(environment_attach()))
        listener_start();
}

static void module_loaded(void)
{
    /* A probe's id comes from the recording, if there is one, so that is joined first. */
    if (has_started || sites_exist())
        start();
    if (has_started)
        switchboard_refresh();
}

static int listen_now(void)
{
    start();
    const int status = listener_start();
    return status < 0 ? status : listener_wait();
}

static const struct pool *recording(void)
{
    start();
    return switchboard_review();
}

static bool find_probe(bool (*accept)(const struct probe *probe, void *context), void *context)
{
    start();
    switchboard_refresh();
    TABLE_EACH (entry)
        if (entry->is_loaded && accept(&entry->probe, context))
            return true;
    return false;
}

/* It is found by a note in the form of a site's. */
__attribute__((used)) const struct runtime runtime_here = {
    POOL_MAGIC,         runtime_open,       module_loaded,      listen_now,
    switchboard_attach, switchboard_detach, switchboard_toggle, ring_prepare,
    switchboard_define, recording,          find_probe,         start};
__asm__(".pushsection .note.nanolap,\"a\",%note\n.balign 4\n.long 8,32,3\n.asciz \"nanolap\"\n"
        ".long runtime_here-.,0,0,0,0,0,0,0\n.popsection");

static void consider(const struct site_note *note, void *found)
{
    const struct runtime *copy = (const void *)note->site, **first = found;
    if (!*first)
        *first = copy;
}

static int elect(struct dl_phdr_info *module, size_t size, void *found)
{
    (void)size;
    sites_each_note(module, note_next_runtime, consider, found);
    return *(const struct runtime **)found != NULL;
}

const struct runtime *runtime_get(void)
{
    static const struct runtime *_Atomic elected;
    const struct runtime *first = elected;
    if (!first) {
        dl_iterate_phdr(elect, &first);
        elected = first = first ? first : &runtime_here;
    }
    return first->open() == 0 ? first : NULL;
}

EXPORT void nanolap_module_loaded_(void)
{
    const int saved = errno;
    const struct runtime *runtime = runtime_get();
    if (runtime)
        runtime->module_loaded();
    errno = saved;
}

EXPORT bool nanolap_start_defining_(void)
{
    const struct runtime *runtime = runtime_get();
    if (runtime)
        runtime->start();
    return runtime;
}

EXPORT int nanolap_define_(struct definition *definition)
{
    return runtime_get()->define(definition);
}

/* The host may change its environment before it loads a plugin, and may fire a probe from a
 * constructor that runs before the header's. */
__attribute__((constructor(101))) static void loaded(void)
{
    environment_read();
    mark_main_thread();
    if (sites_exist())
        nanolap_module_loaded_();
}

__attribute__((destructor)) static void exiting(void)
{
    doors_remove();
}
