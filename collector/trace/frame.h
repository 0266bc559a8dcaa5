/* The framing of a trace, which the writer and the reader share.
 *
 * A trace is a header and then chunks, with no footer, so that it can be cut anywhere or read from
 * a pipe. Each chunk starts with a mark to search for after damage, and is numbered so that a
 * missing or repeated one shows. All integers are little-endian. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "runtime/hash.h"

#define TRACE_MAGIC "\x89NANOLAP"
#define BASELINE_MAGIC "\x89LAPBASE" /* formats/baseline.h */

enum {
    TRACE_VERSION = 1,
    CHUNK_MARK = 0x4b43504c,      /* "LPCK" */
    CHUNK_BYTES_USUAL = 32 << 10, /* a chunk ends once it is this full */
    CHUNK_BYTES_MAX = 64 << 20,
};

struct trace_header {
    char magic[8];
    uint32_t version;
    uint32_t version_inverted; /* tells a newer version from a damaged one */
};

struct chunk_header {
    uint32_t mark;
    uint32_t bytes; /* of the records that follow */
    uint32_t sequence;
    uint32_t header_check; /* so that a damaged length is never waited for */
    uint32_t records_check;
};

static inline uint32_t chunk_header_check(const struct chunk_header *header)
{
    return (uint32_t)hash_bytes(header, offsetof(struct chunk_header, header_check), 0);
}

static inline uint32_t chunk_records_check(const struct chunk_header *header,
                                           const uint8_t *records)
{
    return (uint32_t)hash_bytes(records, header->bytes, 0);
}

/* Fills in the header at the start of a chunk of `size` bytes in all. */
static inline void chunk_seal(uint8_t *chunk, size_t size, uint32_t sequence)
{
    struct chunk_header header = {
        .mark = CHUNK_MARK, .bytes = (uint32_t)(size - sizeof(header)), .sequence = sequence};
    header.header_check = chunk_header_check(&header);
    header.records_check = chunk_records_check(&header, chunk + sizeof(header));
    memcpy(chunk, &header, sizeof(header));
}
