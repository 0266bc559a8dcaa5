/* Formulas laid out as straight-line arithmetic on an array of doubles, with NaN for null. Later
 * ones may read the results of earlier ones, through expr_load_input(). All zeros is an empty
 * program. */
#pragma once

#include "base/array.h"
#include "expr/expr.h"

/* A run works on this many sets of inputs at once, for about the price of one. */
enum { PROGRAM_LANES = 4 };
typedef double program_cell
    __attribute__((vector_size(PROGRAM_LANES * sizeof(double)), aligned(8)));

struct program_step {
    uint32_t operation, result, operands[3];
};

struct program {
    ARRAY(struct program_step) steps;
    ARRAY(program_cell) cells; /* inputs, constants and results */
};

/* These return a cell's number, or -ENOMEM. */
int32_t program_constant(struct program *program, double value);
int32_t program_add(struct program *program, const struct expr *formula);

/* Works out every result from the input cells, in the first `lanes` at least. */
void program_run(const struct program *program, size_t lanes);
void program_free(struct program *program);
