/* The little of ustar that .cubex needs. libarchive refuses the checksums of CubeW 4.8. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/names.h"

enum { TAR_BLOCK_BYTES = 512 };

struct tar_member {
    const uint8_t *bytes;
    size_t size;
};

/* The regular files, by their names less any folder. All zeros is an empty one. */
struct tar {
    struct names names;
    ARRAY(struct tar_member) members;
};

bool tar_recognise(const uint8_t *bytes, size_t size);
/* The members point into `bytes`. Free the archive even on failure. */
int tar_list(struct tar *tar, const uint8_t *bytes, size_t size, struct error *error);
/* NULL if there is none. */
const struct tar_member *tar_find(const struct tar *tar, const char *name);
void tar_free(struct tar *tar);

/* The header of a member of under 8 GiB. */
void tar_header(char block[TAR_BLOCK_BYTES], const char *name, uint64_t size);

/* The zeros that follow a member. */
static inline size_t tar_padding(uint64_t size)
{
    return -size % TAR_BLOCK_BYTES;
}
