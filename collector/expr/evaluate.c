#include "expr/node.h"

static struct value apply_unary(enum operation operation, struct value a)
{
    static double (*const functions[])(double) = {
        [OP_ABS] = fabs,  [OP_FLOOR] = floor, [OP_CEIL] = ceil,  [OP_ROUND] = round,
        [OP_SQRT] = sqrt, [OP_LOG2] = log2,   [OP_LOG10] = log10};
    if (operation == OP_IS_NULL)
        return value_integer(a.type == VALUE_NULL);
    if (a.type == VALUE_NULL)
        return a;
    if (operation == OP_NOT)
        return value_integer(!value_true(a));
    if (operation == OP_PARSE)
        return value_parse(a);
    if (a.type == VALUE_INTEGER && operation <= OP_ROUND && a.integer != INT64_MIN)
        return operation == OP_ABS ? value_integer(llabs(a.integer)) : a;
    return value_whole(functions[operation](value_number(a)));
}

static struct value apply_bits(enum operation operation, struct value a, struct value b)
{
    a = a.type == VALUE_REAL ? value_whole(a.real) : a;
    b = b.type == VALUE_REAL ? value_whole(b.real) : b;
    if (a.type != VALUE_INTEGER || b.type != VALUE_INTEGER)
        return value_null();
    const uint64_t x = (uint64_t)a.integer, y = (uint64_t)b.integer;
    if (operation == OP_BIT_AND || operation == OP_BIT_OR)
        return value_integer((int64_t)(operation == OP_BIT_AND ? x & y : x | y));
    if (y > 63)
        return value_null();
    return value_integer((int64_t)(operation == OP_SHIFT_LEFT ? x << y : x >> y));
}

/* Integers stay exact, and become doubles where they would overflow. */
static struct value apply_arithmetic(enum operation operation, struct value a, struct value b)
{
    const bool whole = a.type == VALUE_INTEGER && b.type == VALUE_INTEGER;
    const double x = value_number(a), y = value_number(b);
    int64_t exact;
    switch (operation) {
    case OP_ADD:
        return whole && !__builtin_add_overflow(a.integer, b.integer, &exact) ? value_integer(exact)
                                                                              : value_real(x + y);
    case OP_SUBTRACT:
        return whole && !__builtin_sub_overflow(a.integer, b.integer, &exact) ? value_integer(exact)
                                                                              : value_real(x - y);
    case OP_MULTIPLY:
        return whole && !__builtin_mul_overflow(a.integer, b.integer, &exact) ? value_integer(exact)
                                                                              : value_real(x * y);
    case OP_DIVIDE:
        return value_real(x / y);
    case OP_REMAINDER:
        if (whole && b.integer)
            return value_integer(b.integer == -1 ? 0 : a.integer % b.integer);
        return value_real(fmod(x, y));
    case OP_MIN:
        return value_compare(a, b) <= 0 ? a : b;
    case OP_MAX:
        return value_compare(a, b) >= 0 ? a : b;
    default:
        return apply_bits(operation, a, b);
    }
}

static struct value apply_comparison(enum operation operation, struct value a, struct value b)
{
    enum { BELOW = 1, SAME = 2, ABOVE = 4 };
    static const uint8_t accepts[] = {
        [OP_EQUAL] = SAME,           [OP_UNEQUAL] = BELOW | ABOVE, [OP_LESS] = BELOW,
        [OP_AT_MOST] = BELOW | SAME, [OP_GREATER] = ABOVE,         [OP_AT_LEAST] = SAME | ABOVE};
    const int order = value_compare(a, b);
    return value_integer(accepts[operation] >> ((order >= 0) + (order > 0)) & 1);
}

static struct value evaluate_operator(const struct node *nodes, const struct node *node,
                                      const void *subject);

ALWAYS_INLINE struct value evaluate(const struct node *nodes, uint16_t index, const void *subject)
{
    const struct node *node = &nodes[index];
    if (node->operation == OP_CONSTANT)
        return node->binding.constant;
    if (node->operation == OP_LOAD)
        return node->binding.load(&node->binding, subject);
    return evaluate_operator(nodes, node, subject);
}

static bool decides(enum operation operation, struct value value)
{
    return value.type != VALUE_NULL && value_true(value) == (operation == OP_OR);
}

static struct value evaluate_operator(const struct node *nodes, const struct node *node,
                                      const void *subject)
{
    const enum operation operation = node->operation;
    const struct value a = evaluate(nodes, node->children[0], subject);
    if (operation < OP_AND)
        return apply_unary(operation, a);
    if (operation == OP_COALESCE)
        return a.type != VALUE_NULL ? a : evaluate(nodes, node->children[1], subject);
    if (operation == OP_CHOOSE)
        return a.type == VALUE_NULL ? a
                                    : evaluate(nodes, node->children[2 - value_true(a)], subject);

    const bool logical = operation <= OP_OR;
    if (logical && decides(operation, a))
        return value_integer(operation == OP_OR);
    const struct value b = evaluate(nodes, node->children[1], subject);
    if (logical && decides(operation, b))
        return value_integer(operation == OP_OR);
    if (a.type == VALUE_NULL || b.type == VALUE_NULL)
        return value_null();
    if (logical)
        return value_integer(operation == OP_AND);
    return operation_compares(operation) ? apply_comparison(operation, a, b)
                                         : apply_arithmetic(operation, a, b);
}

struct value expr_evaluate(const struct expr *expr, const void *subject)
{
    return evaluate(expr->nodes.items, expr->root, subject);
}

enum expr_type expr_type(const struct expr *expr)
{
    return expr->nodes.items[expr->root].binding.type;
}

struct value expr_load_input(const struct expr_binding *binding, const void *inputs)
{
    return value_real(((const double *)inputs)[binding->operands[0]]);
}
