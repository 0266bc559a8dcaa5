#include "formats/tar.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/must.h"

struct header {
    char name[100], mode[8], uid[8], gid[8], size[12], mtime[12], checksum[8], type, link[100];
    char magic[6], version[2], rest[247];
};
_Static_assert(sizeof(struct header) == TAR_BLOCK_BYTES, "a header is one block");

enum { CUBEW_CHECKSUM_SHORTFALL = 32 };

/* -1 if the field is not an octal number. */
static int64_t octal(const char *field, size_t width)
{
    size_t at = 0;
    while (at < width && field[at] == ' ')
        at++;
    int64_t value = 0;
    const size_t first = at;
    while (at < width && field[at] >= '0' && field[at] <= '7')
        value = value * 8 + (field[at++] - '0');
    return at > first && (at == width || !field[at] || field[at] == ' ') ? value : -1;
}

/* Of the block, with spaces in place of the checksum. */
static int64_t checksum(const struct header *header)
{
    int64_t sum = 0;
    for (size_t at = 0; at < sizeof(*header); at++)
        sum += ((const uint8_t *)header)[at];
    for (size_t at = 0; at < sizeof(header->checksum); at++)
        sum += ' ' - (uint8_t)header->checksum[at];
    return sum;
}

static bool header_sound(const struct header *header)
{
    const int64_t shortfall = checksum(header) - octal(header->checksum, sizeof(header->checksum));
    return (shortfall == 0 || shortfall == CUBEW_CHECKSUM_SHORTFALL) &&
           octal(header->size, sizeof(header->size)) >= 0;
}

bool tar_recognise(const uint8_t *bytes, size_t size)
{
    const struct header *header = (const struct header *)bytes;
    return size >= offsetof(struct header, version) && memchr(bytes, 0, sizeof(header->name) + 8) &&
           (memcmp(header->magic, "ustar", 5) == 0 ||
            (size >= sizeof(*header) && header_sound(header)));
}

static void add_member(struct tar *tar, const struct header *header, size_t size)
{
    const size_t length = strnlen(header->name, sizeof(header->name));
    const char *slash = memrchr(header->name, '/', length);
    const char *name = slash ? slash + 1 : header->name;
    const int32_t number = names_add(&tar->names, name, length - (size_t)(name - header->name));
    MUST(number >= 0);
    const struct tar_member member = {(const uint8_t *)(header + 1), size};
    if ((size_t)number < tar->members.count)
        tar->members.items[number] = member;
    else
        MUST(ARRAY_PUSH(tar->members, member));
}

int tar_list(struct tar *tar, const uint8_t *bytes, size_t size, struct error *error)
{
    static const struct header end;
    for (size_t at = 0; at + sizeof(end) <= size;) {
        const struct header *header = (const struct header *)(bytes + at);
        if (memcmp(header, &end, sizeof(end)) == 0)
            return 0;
        if (!header_sound(header))
            return error_set(error, EBADMSG, "the tar header at byte %zu is damaged", at);
        const size_t length = (size_t)octal(header->size, sizeof(header->size));
        at += sizeof(*header);
        if (length > size - at)
            return error_set(error, EBADMSG,
                             "it is cut short at byte %zu, inside %.100s, which has %zu of its %zu "
                             "bytes",
                             size, header->name, size - at, length);
        if (header->type == '0' || header->type == '\0')
            add_member(tar, header, length);
        at += length + tar_padding(length);
    }
    return error_set(error, EBADMSG, "it is cut short at byte %zu, before the archive's end", size);
}

const struct tar_member *tar_find(const struct tar *tar, const char *name)
{
    const int32_t number = names_find(&tar->names, name);
    return number < 0 ? NULL : &tar->members.items[number];
}

void tar_free(struct tar *tar)
{
    names_free(&tar->names);
    free(tar->members.items);
    *tar = (struct tar){0};
}

void tar_header(char block[TAR_BLOCK_BYTES], const char *name, uint64_t size)
{
    struct header header = {.mode = "0000644",
                            .uid = "0000000",
                            .gid = "0000000",
                            .mtime = "00000000000",
                            .type = '0',
                            .magic = "ustar",
                            .version = {'0', '0'}};
    snprintf(header.name, sizeof(header.name), "%s", name);
    snprintf(header.size, sizeof(header.size), "%011" PRIo64, size & 077777777777);
    snprintf(header.checksum, sizeof(header.checksum), "%06o",
             (unsigned)checksum(&header) & 0777777);
    header.checksum[7] = ' ';
    memcpy(block, &header, sizeof(header));
}
