/* Reads a call tree in any format, and writes what was read in every format. */
#include <string.h>

#include "base/must.h"
#include "formats/cost.h"
#include "formats/cubex.h"
#include "formats/input_file.h"
#include "formats/profile_output.h"
#include "formats/stacks.h"
#include "formats/tar.h"
#include "formats/vtune.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct error error;

static int read_as(enum input_format format, struct profile *profile, struct source *source)
{
    struct function_table table = {0};
    for (uint64_t id = 1; format == INPUT_PATHS && id <= 4; id++)
        MUST(map_put(&table.name_by_id, id, profile_name(profile, "main", id) + 1));
    const int status = format == INPUT_CUBEX   ? cubex_read(profile, source, &error)
                       : format == INPUT_VTUNE ? vtune_read(profile, source, &error)
                       : format == INPUT_PATHS ? paths_read(profile, &table, source, &error)
                       : format == INPUT_NAMES
                           ? function_names_read(profile, &table, source, &error)
                           : folded_read(profile, source, &error);
    map_free(&table.name_by_id);
    return status;
}

static void write_all(struct profile *profile)
{
    FILE *file = MUST(fopen("/dev/null", "w"));
    cost_cut_off(profile, 0, profile_total(profile, 0) / 10);
    callgrind_write(profile, 0, file, &error);
    folded_write(profile, 0, file, &error);
    cubex_write(profile, 0, file, &error);
    csv_tree_write(profile, 0, file, &error);
    fclose(file);
}

static void try_bytes(const void *data, size_t size)
{
    struct source source;
    struct profile profile = {0};
    enum input_format format;
    source_of_bytes(&source, data, size);
    if (input_recognise(&source, &format, &error) == 0 && read_as(format, &profile, &source) == 0 &&
        profile.nodes.count)
        write_all(&profile);
    profile_free(&profile);
    source_close(&source);
}

/* Mutations that change a length never get past tar's sizes and checksums. So an input that starts
 * with the separator is a list of members, and is packed here. */
static void try_members(const char *at, const char *end, const char *separator)
{
    static const char *const names[] = {"anchor.xml", "0.index", "0.data", "1.index", "1.data"};
    char *archive = NEW_ARRAY(char, end - at + (2 * COUNT_OF(names) + 1) * TAR_BLOCK_BYTES),
         *out = archive;
    for (size_t i = 0; i < COUNT_OF(names) && at < end; i++) {
        at += strlen(separator);
        const char *next = memmem(at, end - at, separator, strlen(separator)) ?: end;
        tar_header(out, names[i], next - at);
        out = (char *)mempcpy(out + TAR_BLOCK_BYTES, at, next - at) + tar_padding(next - at);
        at = next;
    }
    try_bytes(archive, out + TAR_BLOCK_BYTES - archive);
    free(archive);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char separator[] = "-member-";
    if (size >= strlen(separator) && memcmp(data, separator, strlen(separator)) == 0)
        try_members((const char *)data, (const char *)data + size, separator);
    else
        try_bytes(data, size);
    return 0;
}
