/* A file of formulas, read, bound and worked out. */
#include "report/advice/formulas.h"
#include "formats/source.h"
#include "report/advice/advice.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    struct profile profile = {0};
    profile_add_thread(&profile, (struct profile_thread){0});
    const uint32_t cell = profile_cell(
        &profile, profile_child(&profile, NODE_NONE, profile_name(&profile, "a", 1)), 0);
    static const char *const names[] = {METRIC_NS, "cycles", "instructions", "page-faults"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        profile_add(&profile, cell,
                    profile_add_metric(&profile, (struct profile_metric){names[i], .unit = "ns"}),
                    100);
    profile_finish(&profile);

    struct source source;
    struct formulas formulas = {0};
    struct error error;
    source_of_bytes(&source, bytes, size);
    if (formulas_read_source(&formulas, &source, "input", &error) == 0) {
        struct advice advice;
        if (advice_build(&advice, &profile, NULL, &(struct advice_options){&formulas}, &error) == 0)
            json_decref(advice_json(&advice));
        advice_free(&advice);
    }
    source_close(&source);
    formulas_free(&formulas);
    profile_free(&profile);
    return 0;
}
