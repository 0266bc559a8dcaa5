#include "expr/expr.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* `t` is text, `m` loose text, and every other name of one letter a number. */
static int bind_letter(void *context, const struct expr_reference *reference,
                       struct expr_binding *binding, struct error *error)
{
    const char *name = reference->name.text;
    if (strlen(name) != 1)
        return expr_unknown(reference, context, 1, error);
    binding->type = *name == 't' ? EXPR_TEXT : *name == 'm' ? EXPR_LOOSE : EXPR_NUMBER;
    binding->constant = value_text("12", 2);
    binding->load = binding->type == EXPR_NUMBER ? expr_load_input : NULL;
    binding->operands[0] = *name & 3;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const double inputs[] = {0, -1.5, 1e300, NAN};
    const char *known[] = {"total"};
    char *source = strndup((const char *)data, size);
    struct expr *expr = NULL;
    struct error error = {""};
    if (source && expr_compile(source, bind_letter, known, &expr, &error) == 0) {
        const struct value value = expr_evaluate(expr, inputs);
        if (expr_type(expr) == EXPR_NUMBER && value.type == VALUE_TEXT)
            abort();
    } else if (source && !error.text[0]) {
        abort();
    }
    expr_free(expr);
    free(source);
    return 0;
}
