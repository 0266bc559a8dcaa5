/* Operators and built-in functions, by precedence climbing. Types are checked as nodes are made. */
#include "expr/parser.h"

#include <string.h>

enum level {
    LEVEL_OR,
    LEVEL_AND,
    LEVEL_COMPARE,
    LEVEL_BITS,
    LEVEL_SUM,
    LEVEL_PRODUCT,
    LEVEL_UNARY
};

/* A token comes before any that is its prefix. */
static const struct infix {
    const char *token;
    enum level level;
    enum operation operation;
} infixes[] = {
    {"||", LEVEL_OR, OP_OR},
    {"or", LEVEL_OR, OP_OR},
    {"&&", LEVEL_AND, OP_AND},
    {"and", LEVEL_AND, OP_AND},
    {"<<", LEVEL_PRODUCT, OP_SHIFT_LEFT},
    {">>", LEVEL_PRODUCT, OP_SHIFT_RIGHT},
    {"==", LEVEL_COMPARE, OP_EQUAL},
    {"!=", LEVEL_COMPARE, OP_UNEQUAL},
    {"<=", LEVEL_COMPARE, OP_AT_MOST},
    {">=", LEVEL_COMPARE, OP_AT_LEAST},
    {"<", LEVEL_COMPARE, OP_LESS},
    {">", LEVEL_COMPARE, OP_GREATER},
    {"in", LEVEL_COMPARE, OP_EQUAL},
    {"|", LEVEL_BITS, OP_BIT_OR},
    {"&", LEVEL_PRODUCT, OP_BIT_AND},
    {"+", LEVEL_SUM, OP_ADD},
    {"-", LEVEL_SUM, OP_SUBTRACT},
    {"*", LEVEL_PRODUCT, OP_MULTIPLY},
    {"/", LEVEL_PRODUCT, OP_DIVIDE},
    {"%", LEVEL_PRODUCT, OP_REMAINDER},
};

/* Those of two operands take any number from two up. */
static const struct function {
    const char *name;
    enum operation operation;
} functions[] = {
    {"abs", OP_ABS},   {"floor", OP_FLOOR},  {"ceil", OP_CEIL},         {"round", OP_ROUND},
    {"sqrt", OP_SQRT}, {"log2", OP_LOG2},    {"log10", OP_LOG10},       {"min", OP_MIN},
    {"max", OP_MAX},   {"number", OP_PARSE}, {"coalesce", OP_COALESCE},
};

static int parse_expression(struct parser *parser);
static int parse_level(struct parser *parser, enum level level);

static enum expr_type type_of(const struct parser *parser, int node)
{
    return parser->expr->nodes.items[node].binding.type;
}

static int add_node(struct parser *parser, enum operation operation, enum expr_type type, int a,
                    int b, int c)
{
    if (a < 0 || b < 0 || c < 0)
        return MIN(a, MIN(b, c));
    return parser_add(parser, (struct node){operation, {a, b, c}, .binding.type = type});
}

/* This and the functions below pass on a failure that they are given as a node. */
static int as_number(struct parser *parser, int node, uint32_t offset)
{
    if (node < 0 || type_of(parser, node) == EXPR_NUMBER || type_of(parser, node) == EXPR_NULL)
        return node;
    if (type_of(parser, node) == EXPR_LOOSE)
        return add_node(parser, OP_PARSE, EXPR_NUMBER, node, 0, 0);
    return PARSER_FAIL(parser, offset, "this mixes text with a number or a condition.");
}

/* Makes both nodes numbers, unless both can be text. Returns their type. */
static int unify(struct parser *parser, int *a, int *b, uint32_t offset)
{
    const enum expr_type first = type_of(parser, *a), second = type_of(parser, *b);
    if (first != EXPR_NUMBER && second != EXPR_NUMBER)
        return (int)MIN(first, second);
    *a = as_number(parser, *a, offset);
    *b = as_number(parser, *b, offset);
    return MIN(MIN(*a, *b), EXPR_NUMBER);
}

static int make_unary(struct parser *parser, enum operation operation, int a, uint32_t offset)
{
    if (a >= 0 && operation == OP_PARSE && type_of(parser, a) == EXPR_NUMBER)
        return a;
    if (operation != OP_PARSE && operation != OP_IS_NULL)
        a = as_number(parser, a, offset);
    return add_node(parser, operation, EXPR_NUMBER, a, 0, 0);
}

static int make_binary(struct parser *parser, enum operation operation, int a, int b,
                       uint32_t offset)
{
    if (a < 0 || b < 0)
        return MIN(a, b);
    if ((operation == OP_EQUAL || operation == OP_UNEQUAL) &&
        (type_of(parser, a) == EXPR_NULL || type_of(parser, b) == EXPR_NULL)) {
        const int test =
            make_unary(parser, OP_IS_NULL, type_of(parser, a) == EXPR_NULL ? b : a, offset);
        return operation == OP_EQUAL ? test : make_unary(parser, OP_NOT, test, offset);
    }
    int type = EXPR_NUMBER;
    if (operation == OP_COALESCE || operation_compares(operation)) {
        type = unify(parser, &a, &b, offset);
    } else {
        a = as_number(parser, a, offset);
        b = as_number(parser, b, offset);
    }
    return add_node(parser, operation, operation == OP_COALESCE ? type : EXPR_NUMBER, a, b, 0);
}

static int close_bracket(struct parser *parser, int node)
{
    return node < 0 || parser_accept(parser, ")") ? node : parser_expected(parser, "')'");
}

static int parse_function(struct parser *parser, const struct function *function, uint32_t offset)
{
    int node = parse_expression(parser);
    if (function->operation < OP_AND)
        return close_bracket(parser, make_unary(parser, function->operation, node, offset));
    if (node >= 0 && parser->source[parser->at] != ',')
        return parser_expected(parser, "',' and another value");
    while (node >= 0 && parser_accept(parser, ","))
        node = make_binary(parser, function->operation, node, parse_expression(parser), offset);
    return close_bracket(parser, node);
}

static int parse_unary(struct parser *parser)
{
    const uint32_t offset = parser->at;
    if (parser_accept(parser, "("))
        return close_bracket(parser, parse_expression(parser));
    if (parser_accept(parser, "!"))
        return make_unary(parser, OP_NOT, parse_level(parser, LEVEL_UNARY), offset);
    if (parser_accept(parser, "not"))
        return make_unary(parser, OP_NOT, parse_level(parser, LEVEL_COMPARE), offset);
    if (parser_accept(parser, "+"))
        return as_number(parser, parse_level(parser, LEVEL_UNARY), offset);
    if (parser_accept(parser, "-")) {
        const int zero = parser_constant(parser, value_integer(0));
        return zero < 0 ? zero
                        : make_binary(parser, OP_SUBTRACT, zero, parse_level(parser, LEVEL_UNARY),
                                      offset);
    }
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (parser_accept(parser, functions[i].name) && parser_accept(parser, "("))
            return parse_function(parser, &functions[i], offset);
        parser->at = offset;
    }
    return parse_operand(parser);
}

/* `a in (b, c)` is `a == b || a == c`. */
static int parse_choices(struct parser *parser, int left, uint32_t offset)
{
    if (!parser_accept(parser, "("))
        return parser_expected(parser, "'('");
    int any = parser_constant(parser, value_integer(0));
    for (bool more = true; any >= 0 && more; more = parser_accept(parser, ",")) {
        const int same =
            make_binary(parser, OP_EQUAL, left, parse_level(parser, LEVEL_BITS), offset);
        any = make_binary(parser, OP_OR, any, same, offset);
    }
    return close_bracket(parser, any);
}

static const struct infix *accept_infix(struct parser *parser, enum level level)
{
    const uint32_t offset = parser->at;
    for (size_t i = 0; i < COUNT_OF(infixes); i++) {
        if (!parser_accept(parser, infixes[i].token))
            continue;
        if (infixes[i].level >= level)
            return &infixes[i];
        parser->at = offset;
        break;
    }
    return NULL;
}

static int parse_infixes(struct parser *parser, int left, enum level level)
{
    bool compared = false;
    while (left >= 0) {
        const uint32_t offset = parser->at;
        const struct infix *infix = accept_infix(parser, level);
        if (!infix)
            break;
        if (compared && infix->level == LEVEL_COMPARE)
            return PARSER_FAIL(parser, offset, "comparisons do not chain. Write a < b && b < c.");
        compared = infix->level == LEVEL_COMPARE;
        parser->wants_text =
            compared && (type_of(parser, left) == EXPR_TEXT || type_of(parser, left) == EXPR_LOOSE);
        left = strcmp(infix->token, "in") == 0
                   ? parse_choices(parser, left, offset)
                   : make_binary(parser, infix->operation, left,
                                 parse_level(parser, infix->level + 1), offset);
        parser->wants_text = false;
    }
    return left;
}

/* An operand, with all the operators after it that bind at least as tightly as `level`. */
static int parse_level(struct parser *parser, enum level level)
{
    if (parser->depth == EXPR_DEPTH_MAX)
        return PARSER_FAIL(parser, parser->at, "nested more than %d deep.", EXPR_DEPTH_MAX);
    parser->depth++;
    const int node = parse_infixes(parser, parse_unary(parser), level);
    parser->depth--;
    return node;
}

static int parse_branches(struct parser *parser, int condition, uint32_t offset)
{
    int yes = condition < 0 ? condition : parse_expression(parser);
    if (yes < 0)
        return yes;
    if (!parser_accept(parser, ":"))
        return parser_expected(parser, "':'");
    int no = parse_expression(parser);
    if (no < 0)
        return no;
    const int type = unify(parser, &yes, &no, offset);
    return add_node(parser, OP_CHOOSE, type, condition, yes, no);
}

static int parse_expression(struct parser *parser)
{
    int node = parse_level(parser, LEVEL_OR);
    const uint32_t offset = parser->at;
    if (node < 0 || !parser_accept(parser, "?"))
        return node;
    parser->depth++;
    node = parse_branches(parser, as_number(parser, node, offset), offset);
    parser->depth--;
    return node;
}

int expr_compile(const char *source, expr_binder bind, void *context, struct expr **expr,
                 struct error *error)
{
    *expr = NULL;
    if (strlen(source) > EXPR_BYTES_MAX)
        return error_set(error, EINVAL, "the expression is longer than %d bytes", EXPR_BYTES_MAX);
    struct error unwanted;
    struct parser parser = {.source = source,
                            .expr = calloc(1, sizeof(struct expr)),
                            .bind = bind,
                            .context = context,
                            .error = error ? error : &unwanted};
    if (!parser.expr)
        return error_set(error, ENOMEM, "out of memory");
    parser_advance(&parser, 0);
    int root = parse_expression(&parser);
    if (root >= 0 && source[parser.at])
        root = parser_expected(&parser, "an operator");
    if (root < 0) {
        expr_free(parser.expr);
        return root;
    }
    parser.expr->root = (uint16_t)root;
    *expr = parser.expr;
    return 0;
}

void expr_free(struct expr *expr)
{
    if (!expr)
        return;
    free(expr->nodes.items);
    names_free(&expr->words);
    free(expr);
}
