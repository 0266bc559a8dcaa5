#include "report/compare/rule.h"

#include <stdint.h>
#include <string.h>

#include "base/must.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = memcpy(NEW_ARRAY(char, size), data, size);
    struct rule rule;
    struct error error;
    if (rule_parse(text, &rule, &error) == 0 && rule.figure == RULE_PERCENTILE &&
        !(rule.percent >= 0 && rule.percent <= 100))
        abort();
    free(text);
    return 0;
}
