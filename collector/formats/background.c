#include "formats/background.h"

#include <errno.h>
#include <string.h>

#include "base/must.h"
#include "base/relay.h"
#include "runtime/macros.h"

enum { PARCEL_BYTES = 1 << 20 };

struct background {
    FILE *file;
    struct relay relay;
    struct parcel {
        size_t used;
        char bytes[PARCEL_BYTES];
    } parcels[RELAY_SLOTS];
};

static int write_parcel(void *context, size_t slot)
{
    struct background *background = context;
    const struct parcel *parcel = &background->parcels[slot];
    return fwrite(parcel->bytes, 1, parcel->used, background->file) == parcel->used
               ? 0
               : -(errno ?: EIO);
}

static ssize_t fill(void *context, const char *bytes, size_t length)
{
    struct background *background = context;
    for (size_t done = 0; done < length;) {
        struct parcel *parcel = &background->parcels[background->relay.slot];
        const size_t part = MIN(length - done, PARCEL_BYTES - parcel->used);
        memcpy(parcel->bytes + parcel->used, bytes + done, part);
        done += part;
        parcel->used += part;
        if (parcel->used < PARCEL_BYTES)
            break;
        const int status = relay_pass(&background->relay);
        background->parcels[background->relay.slot].used = 0;
        if (status)
            return 0;
    }
    return (ssize_t)length;
}

static int finish(void *context)
{
    struct background *background = context;
    const int status =
        relay_wait(&background->relay) ?: write_parcel(background, background->relay.slot);
    free(background);
    errno = -status;
    return status ? EOF : 0;
}

FILE *background_open(FILE *file)
{
    struct background *background = MUST(calloc(1, sizeof(*background)));
    background->file = file;
    background->relay = (struct relay){.run = write_parcel, .context = background};
    return MUST(
        fopencookie(background, "w", (cookie_io_functions_t){.write = fill, .close = finish}));
}
