/* A thread's file: a header, a table of sites, and segments of samples. All is little-endian and
 * packed. It has no trailer, so a cut between two segments cannot be seen. */
#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/must.h"
#include "formats/xpedite.h"

#define FILE_MAGIC UINT64_C(0xC01DC01DC0FFEEEE)
#define SEGMENT_MAGIC UINT64_C(0x5CA1AB1E887A57EF)

enum { VERSION_PLAIN = 0x200, VERSION_NAMED = 0x210, PLAIN_SITE_BYTES = 16 };
enum { HAS_DATA_BIT = 62, HAS_COUNTERS_BIT = 63, COUNTER_COUNT_MASK = 0xf, WORD_BYTES = 8 };

struct __attribute__((packed)) file_header {
    uint64_t magic, version, seconds, microseconds, hz;
    uint32_t counter_count, site_count;
    uint32_t table_bytes; /* only in VERSION_NAMED */
};

struct __attribute__((packed)) segment_header {
    uint64_t magic, seconds, microseconds;
    uint32_t payload_bytes, sequence;
};

static uint64_t word_at(const uint8_t *bytes, size_t index)
{
    uint64_t word;
    memcpy(&word, bytes + index * WORD_BYTES, sizeof(word));
    return le64toh(word);
}

/* A segment that runs past the end has a segment_end of NULL. */
static int enter_segment(struct xpedite_cursor *cursor)
{
    struct segment_header header;
    if ((size_t)(cursor->end - cursor->at) < sizeof(header))
        return -ENODATA;
    memcpy(&header, cursor->at, sizeof(header));
    if (le64toh(header.magic) != SEGMENT_MAGIC)
        return -EBADMSG;
    cursor->at += sizeof(header);
    const size_t bytes = le32toh(header.payload_bytes);
    cursor->segment_end = bytes <= (size_t)(cursor->end - cursor->at) ? cursor->at + bytes : NULL;
    return 0;
}

int xpedite_next(struct xpedite_cursor *cursor, struct xpedite_sample *sample)
{
    while (cursor->at == cursor->segment_end) {
        const int status = cursor->at == cursor->end ? 0 : enter_segment(cursor) ?: 1;
        if (status <= 0)
            return status;
    }
    const uint8_t *at = cursor->at;
    const size_t room = (size_t)((cursor->segment_end ?: cursor->end) - at) / WORD_BYTES;
    const uint64_t first = room ? word_at(at, 0) : 0;
    const bool has_data = first >> HAS_DATA_BIT & 1, has_counters = first >> HAS_COUNTERS_BIT;
    const size_t fixed = 2 + 2 * has_data + has_counters;
    const size_t counters =
        has_counters && fixed <= room ? word_at(at, fixed - 1) & COUNTER_COUNT_MASK : 0;
    if (fixed + counters > room)
        return cursor->segment_end ? -EBADMSG : -ENODATA;
    *sample = (struct xpedite_sample){
        .ticks = (int64_t)(first & TICKS_MAX),
        .site = word_at(at, 1),
        .data = {has_data ? (int64_t)word_at(at, 2) : 0, has_data ? (int64_t)word_at(at, 3) : 0},
        .counter_count = (uint32_t)counters,
        .counters = at + fixed * WORD_BYTES};
    cursor->at += (fixed + counters) * WORD_BYTES;
    return 1;
}

static int read_header(struct xpedite *capture, const uint8_t *bytes, size_t size,
                       struct xpedite_cursor *start, struct error *error)
{
    struct file_header header = {0};
    memcpy(&header, bytes, MIN(size, sizeof(header)));
    const uint64_t version = le64toh(header.version);
    if (size >= sizeof(header.magic) && le64toh(header.magic) != FILE_MAGIC)
        return error_set(error, EINVAL, "it is not a file of Xpedite's samples");
    const size_t plain_bytes = offsetof(struct file_header, table_bytes);
    if (size >= plain_bytes && version != VERSION_PLAIN && version != VERSION_NAMED)
        return error_set(error, EINVAL,
                         "its version is %#" PRIx64 ", and only 0x200 and 0x210 are known",
                         version);
    const uint64_t offset =
        version == VERSION_NAMED
            ? sizeof(header) + (uint64_t)le32toh(header.table_bytes)
            : plain_bytes + (uint64_t)le32toh(header.site_count) * PLAIN_SITE_BYTES;
    if (offset > size)
        return error_set(error, ENODATA, "it is cut short, in its header, at byte %zu", size);
    *start = (struct xpedite_cursor){bytes + offset, bytes + offset, bytes + size};
    if (!capture->hz)
        capture->hz = (double)le64toh(header.hz);
    const uint64_t seconds = le64toh(header.seconds);
    if (!capture->realtime_ns && seconds < INT64_MAX / 1000000000)
        capture->realtime_ns = (int64_t)seconds * 1000000000;
    return 0;
}

static int unlisted_site(struct xpedite *capture, uint64_t site, struct error *error)
{
    char name[32];
    snprintf(name, sizeof(name), "site_%" PRIx64, site);
    if (capture->salvage &&
        xpedite_add_site(capture, site, (struct probe){name, .kind = KIND_PROBE}, error) < 0)
        return -E2BIG;
    return error_set(error, ENOENT, "it has samples from %#" PRIx64 ", which %s does not list",
                     site, XPEDITE_APPINFO);
}

static int scan(struct xpedite *capture, struct xpedite_thread *thread, const uint8_t *bytes,
                struct error *error)
{
    struct xpedite_cursor cursor = thread->start;
    struct xpedite_sample sample;
    int status, fault = 0;
    while ((status = xpedite_next(&cursor, &sample)) > 0) {
        if (!map_get(&capture->probe_of_site, sample.site)) {
            fault = unlisted_site(capture, sample.site, error);
            if (!capture->salvage || fault != -ENOENT)
                return fault;
        }
        capture->probes.items[map_get(&capture->probe_of_site, sample.site) - 1].enabled = true;
        capture->counter_count = MAX(capture->counter_count, sample.counter_count);
        capture->first_ticks =
            capture->events++ ? MIN(capture->first_ticks, sample.ticks) : sample.ticks;
        thread->count++;
    }
    if (status == -ENODATA)
        return error_set(error, ENODATA, "it is cut short at byte %td", cursor.end - bytes);
    return status ? error_set(error, EBADMSG, "it is damaged at byte %td", cursor.at - bytes)
                  : fault;
}

int xpedite_add_thread(struct xpedite *capture, struct xpedite_thread thread, const uint8_t *bytes,
                       size_t size, struct error *error)
{
    int status = read_header(capture, bytes, size, &thread.start, error);
    if (!status)
        status = scan(capture, &thread, bytes, error);
    if (status == -EINVAL || status == -E2BIG)
        return status;
    if (status && !capture->salvage) {
        const struct error cause = *error;
        return error_set(error, -status, "%s. %s", cause.text,
                         status == -ENOENT
                             ? "Are they from one run? --salvage takes such sites for "
                               "plain probes."
                             : "Copy it again, or give --salvage to import what comes "
                               "before that.");
    }
    if (thread.count)
        MUST(ARRAY_PUSH(capture->threads, thread));
    return status != 0;
}
