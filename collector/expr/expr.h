/* The expression language of docs/expressions.md. Names mean what a binder says, so filters,
 * categories, triggers and formulas share one parser. */
#pragma once

#include "base/error.h"
#include "expr/value.h"

enum {
    EXPR_BYTES_MAX = 1 << 15,
    EXPR_NODES_MAX = 1 << 12, /* values and operators */
    EXPR_DEPTH_MAX = 100,     /* of brackets and prefixes */
    EXPR_ARGUMENTS_MAX = 4,   /* of a binder's function */
};

/* Known when compiling, so that text compared with a number is an error and not an empty result. */
enum expr_type {
    EXPR_NUMBER,
    EXPR_TEXT,
    EXPR_LOOSE, /* text, which is read as a number where one is wanted */
    EXPR_NULL,
};

struct expr_word {
    const char *text;
    uint32_t offset; /* in the source */
};

/* `total`, or `time(a, b)`. Arguments are plain words, not expressions. It lasts for the call. */
struct expr_reference {
    const char *source;
    struct expr_word name;
    bool called;
    uint32_t argument_count;
    struct expr_word arguments[EXPR_ARGUMENTS_MAX];
};

struct expr_binding;
/* `subject` is what was passed to expr_evaluate(). Text must last as long as the subject. */
typedef struct value (*expr_loader)(const struct expr_binding *binding, const void *subject);

struct expr_binding {
    enum expr_type type;
    expr_loader load; /* if NULL, the name stands for `constant` */
    struct value constant;
    void *data; /* this and the operands are for the loader */
    int32_t operands[EXPR_ARGUMENTS_MAX];
};

/* Fills in `binding`, which starts as zeros. For a name that it does not know it returns
 * expr_unknown(), and has no other effect: `a-b` is offered whole, and then as `a`. */
typedef int (*expr_binder)(void *context, const struct expr_reference *reference,
                           struct expr_binding *binding, struct error *error);

struct expr;

/* -ENOENT for an unknown name, -EINVAL for any other mistake, or -ENOMEM. */
int expr_compile(const char *source, expr_binder bind, void *context, struct expr **expr,
                 struct error *error);
void expr_free(struct expr *expr);

enum expr_type expr_type(const struct expr *expr);
/* Any thread. Allocates nothing. */
struct value expr_evaluate(const struct expr *expr, const void *subject);

/* For binders: an error that names the column of `offset`, and draws a mark under it. */
__attribute__((format(printf, 5, 6))) int expr_fail(struct error *error, int code,
                                                    const char *source, uint32_t offset,
                                                    const char *format, ...);
/* For binders: -ENOENT, with those of `known` that are near. */
int expr_unknown(const struct expr_reference *reference, const char *const *known, size_t count,
                 struct error *error);

/* Formulas: the subject is an array of doubles, with NaN for null. */

/* A loader of element operands[0]. */
struct value expr_load_input(const struct expr_binding *binding, const void *inputs);

/* NaN for null. */
static inline double expr_number(const struct expr *expr, const double *inputs)
{
    return value_number(expr_evaluate(expr, inputs));
}
