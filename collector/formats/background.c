#include "formats/background.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

#include "base/must.h"
#include "runtime/macros.h"

enum { PARCELS = 4, PARCEL_BYTES = 1 << 20 };

struct background {
    FILE *file;
    pthread_t thread;
    sem_t filled, emptied;
    atomic_int failure; /* the thread's errno */
    size_t filling;
    struct parcel {
        size_t used; /* one that is not full is the last */
        char bytes[PARCEL_BYTES];
    } parcels[PARCELS];
};

static void take(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static void *drain(void *context)
{
    struct background *background = context;
    for (size_t at = 0, used = PARCEL_BYTES; used == PARCEL_BYTES; at = (at + 1) % PARCELS) {
        take(&background->filled);
        used = background->parcels[at].used;
        if (!background->failure &&
            fwrite(background->parcels[at].bytes, 1, used, background->file) != used)
            background->failure = errno ?: EIO;
        background->parcels[at].used = 0;
        sem_post(&background->emptied);
    }
    return NULL;
}

static ssize_t fill(void *context, const char *bytes, size_t length)
{
    struct background *background = context;
    for (size_t done = 0; done < length;) {
        struct parcel *parcel = &background->parcels[background->filling];
        const size_t part = MIN(length - done, PARCEL_BYTES - parcel->used);
        memcpy(parcel->bytes + parcel->used, bytes + done, part);
        done += part;
        parcel->used += part;
        if (parcel->used < PARCEL_BYTES)
            break;
        sem_post(&background->filled);
        take(&background->emptied);
        background->filling = (background->filling + 1) % PARCELS;
    }
    return background->failure ? 0 : (ssize_t)length;
}

static int finish(void *context)
{
    struct background *background = context;
    sem_post(&background->filled);
    pthread_join(background->thread, NULL);
    const int failure = background->failure;
    free(background);
    errno = failure;
    return failure ? EOF : 0;
}

FILE *background_open(FILE *file)
{
    struct background *background = MUST(calloc(1, sizeof(*background)));
    background->file = file;
    sem_init(&background->filled, 0, 0);
    sem_init(&background->emptied, 0, PARCELS - 1);
    if (pthread_create(&background->thread, NULL, drain, background) == 0)
        return MUST(
            fopencookie(background, "w", (cookie_io_functions_t){.write = fill, .close = finish}));
    free(background);
    return NULL;
}
