/* Formulas bound to one profile's metrics, as cells that are worked out for one node at a time. */
#pragma once

#include "expr/expr.h"
#include "metrics/cpu.h"
#include "profile/profile.h"
#include "report/advice/formulas.h"

struct sheet_cell {
    const char *name;
    struct expr *expr;     /* NULL while it is being bound */
    struct names counters; /* what to record for it: the inputs of its last formula */
    bool lacking;          /* the profile has the inputs of none of its formulas */
};

/* It borrows the profile and the formulas. */
struct sheet {
    const struct profile *profile;
    const struct formulas *formulas;
    const struct cpu_model *model;
    enum vendor vendor;
    ARRAY(struct sheet_cell) cells;
    ARRAY(uint32_t) order; /* each cell after those that it reads */
    double *values;        /* the metrics, and then the cells */
    uint32_t depth;
    bool located; /* the error already names its formula */
};

/* Fails for a mistake in one of the user's formulas. Free the sheet even then. */
int sheet_init(struct sheet *sheet, const struct profile *profile, const struct formulas *formulas,
               struct error *error);
void sheet_free(struct sheet *sheet);

/* Works out every cell from a node's exclusive values. */
void sheet_fill(struct sheet *sheet, uint32_t node);
/* NULL if no formula has the name. */
const struct sheet_cell *sheet_cell(const struct sheet *sheet, const char *name);
/* The metric that is this counter, in any spelling; or -ENOENT. */
int32_t sheet_counter(const struct sheet *sheet, const char *name);
/* Of a cell or else a counter, after sheet_fill(). NaN if it is not available. */
double sheet_value(const struct sheet *sheet, const char *name);
