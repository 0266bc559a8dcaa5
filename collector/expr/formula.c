/* Expressions over an array of doubles. */
#include <errno.h>
#include <strings.h>

#include "expr/node.h"

struct input_names {
    const char *const *names;
    size_t count;
};

struct value expr_load_input(const struct expr_binding *binding, const void *inputs)
{
    return value_real(((const double *)inputs)[binding->operands[0]]);
}

static int bind_input(void *context, const struct expr_reference *reference,
                      struct expr_binding *binding, struct error *error)
{
    const struct input_names *inputs = context;
    for (size_t i = 0; i < inputs->count && !reference->called; i++) {
        if (strcasecmp(inputs->names[i], reference->name.text) == 0) {
            binding->load = expr_load_input;
            binding->operands[0] = (int32_t)i;
            return 0;
        }
    }
    return expr_unknown(reference, inputs->names, reference->called ? 0 : inputs->count, error);
}

int expr_compile_formula(const char *source, const char *const *names, size_t count,
                         struct expr **expr, struct error *error)
{
    const int status =
        expr_compile(source, bind_input, &(struct input_names){names, count}, expr, error);
    if (status < 0 || expr_type(*expr) != EXPR_TEXT)
        return status;
    expr_free(*expr);
    *expr = NULL;
    return expr_fail(error, EINVAL, source, 0, "a formula must give a number, not text.");
}

bool expr_reads(const struct expr *expr, uint32_t input)
{
    ARRAY_EACH (node, expr->nodes)
        if (node->binding.load == expr_load_input && node->binding.operands[0] == (int32_t)input)
            return true;
    return false;
}
