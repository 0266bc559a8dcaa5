/* Formulas laid out as straight-line arithmetic on an array of doubles, with NaN for null. Later
 * ones may read the results of earlier ones, through expr_load_input(). All zeros is an empty
 * program. */
#pragma once

#include "base/array.h"
#include "expr/expr.h"

struct program_step {
    uint32_t operation, result, operands[3];
};

struct program {
    ARRAY(struct program_step) steps;
    ARRAY(double) cells; /* inputs, constants and results */
};

/* These return a cell's number, or -ENOMEM. */
int32_t program_constant(struct program *program, double value);
int32_t program_add(struct program *program, const struct expr *formula);

/* Works out every result from the input cells. */
void program_run(const struct program *program);
void program_free(struct program *program);
