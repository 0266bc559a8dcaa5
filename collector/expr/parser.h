/* What the parser's two halves share. Functions that parse return a node's index, or -errno. */
#pragma once

#include <errno.h>

#include "expr/node.h"

struct parser {
    const char *source;
    uint32_t at; /* the next byte, which is never a space */
    uint32_t depth;
    bool wants_text; /* the operand to come is compared with text */
    struct expr *expr;
    expr_binder bind;
    void *context;
    struct error *error;
};

#define PARSER_FAIL(parser, offset, ...) \
    (expr_fail((parser)->error, EINVAL, (parser)->source, (offset), __VA_ARGS__), -EINVAL)

void parser_advance(struct parser *parser, size_t bytes);
/* Passes `token` if it comes next. A keyword matches in any case, as a whole word. */
bool parser_accept(struct parser *parser, const char *token);
/* Fails with what should have come next. */
int parser_expected(struct parser *parser, const char *what);
int parser_add(struct parser *parser, struct node node);
int parser_constant(struct parser *parser, struct value value);

/* A literal, or a name or call that the binder knows. */
int parse_operand(struct parser *parser);
