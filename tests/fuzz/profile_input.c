#include "base/must.h"
#include "formats/cubex.h"
#include "formats/input_file.h"
#include "formats/stacks.h"
#include "formats/vtune.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static int read_as(enum input_format format, struct profile *profile, struct source *source)
{
    struct error error;
    struct function_table table = {0};
    MUST(map_put(&table.name_by_id, 1, profile_name(profile, "main", 4) + 1));
    const int status = format == INPUT_CUBEX   ? cubex_read(profile, source, &error)
                       : format == INPUT_VTUNE ? vtune_read(profile, source, &error)
                       : format == INPUT_PATHS ? paths_read(profile, &table, source, &error)
                       : format == INPUT_NAMES
                           ? function_names_read(profile, &table, source, &error)
                           : folded_read(profile, source, &error);
    map_free(&table.name_by_id);
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct source source;
    struct profile profile = {0};
    enum input_format format;
    source_of_bytes(&source, data, size);
    if (input_recognise(&source, &format, NULL) == 0)
        read_as(format, &profile, &source);
    profile_free(&profile);
    source_close(&source);
    return 0;
}
