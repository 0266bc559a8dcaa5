#include "formats/probe_baseline.h"

#include <string.h>

#include "base/must.h"
#include "formats/probe_match.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = memcpy(NEW_ARRAY(char, size), data, size);
    struct probe_list list = {0};
    struct error error;
    if (probe_baseline_parse(&list, text, size, &error) < 0 && strncmp(error.text, "line ", 5) != 0)
        abort();
    if (probe_changes_find(&list, &list).list.count)
        abort();
    probe_list_free(&list);
    free(text);
    return 0;
}
