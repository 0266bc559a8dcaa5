/* The input is a baseline's records, already inflated, since no change survives the checksum. */
#include "formats/baseline.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct query query = {0};
    struct baseline_runs runs = {0};
    struct error error;
    size_t bytes;
    if (size && baseline_take(&runs, &query, data, size, &error) == 0)
        baseline_write(&runs, &query, "/dev/null", &bytes, &error);
    baseline_runs_free(&runs);
    query_free(&query);
    return 0;
}
