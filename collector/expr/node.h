/* A compiled expression: a tree in one array, children before their parents. */
#pragma once

#include "base/names.h"
#include "expr/expr.h"

enum operation {
    OP_CONSTANT,
    OP_LOAD,
    /* One operand. */
    OP_NOT,
    OP_IS_NULL,
    OP_PARSE,
    OP_ABS,
    OP_FLOOR,
    OP_CEIL,
    OP_ROUND,
    OP_SQRT,
    OP_LOG2,
    OP_LOG10,
    /* The second operand is evaluated only if it matters. */
    OP_AND,
    OP_OR,
    OP_COALESCE,
    OP_CHOOSE,
    /* Null if either operand is. */
    OP_EQUAL,
    OP_UNEQUAL,
    OP_LESS,
    OP_AT_MOST,
    OP_GREATER,
    OP_AT_LEAST,
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_DIVIDE,
    OP_REMAINDER,
    OP_MIN,
    OP_MAX,
    OP_BIT_AND,
    OP_BIT_OR,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
};

struct node {
    enum operation operation;
    uint16_t children[3];
    uint32_t size;               /* of its tree; a node that `in` shares counts each time */
    struct expr_binding binding; /* every node has its type here */
};

struct expr {
    ARRAY(struct node) nodes;
    uint16_t root;
    struct names words; /* owns the text constants */
};

static inline bool operation_compares(enum operation operation)
{
    return operation >= OP_EQUAL && operation <= OP_AT_LEAST;
}

static inline uint32_t operation_arity(enum operation operation)
{
    return operation <= OP_LOAD ? 0 : operation < OP_AND ? 1 : operation == OP_CHOOSE ? 3 : 2;
}
