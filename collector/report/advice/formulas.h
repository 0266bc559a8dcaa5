/* The formulas of the cost breakdown and the machine's latencies: built in, or the user's. */
#pragma once

#include "base/error.h"
#include "base/names.h"

enum { FORMULAS_MAX = 1000 };

enum vendor { VENDOR_ANY, VENDOR_INTEL, VENDOR_AMD, VENDOR_ARM };

/* Of several with one name, the first whose inputs were counted holds. If none does, the last one
 * says what to record. */
struct formula {
    const char *name, *source;
    enum vendor vendor; /* whose CPUs it holds for */
};

struct own_formula {
    struct formula formula;
    const char *origin; /* "FILE: line N", or the option */
    uint32_t batch;     /* a later file or option replaces an earlier one's name */
};

/* The user's, which replace built-in ones of the same name. All zeros is none. */
struct formulas {
    ARRAY(struct own_formula) list;
    struct names strings;
    uint32_t batches;
};

/* These lists end with an entry of zeros. Every name in `cost_formulas` is a line of the breakdown,
 * and each "a.b" is a part of "a". */
extern const struct formula cost_formulas[], input_formulas[], machine_formulas[];

/* Other tools' names for one of perf's generic events, between spaces; or "". */
const char *counter_aliases(const char *name);

/* Adds "NAME = FORMULA", or a file of such lines. */
int formulas_add(struct formulas *formulas, const char *line, struct error *error);
int formulas_read(struct formulas *formulas, const char *path, struct error *error);
struct source;
int formulas_read_source(struct formulas *formulas, struct source *source, const char *path,
                         struct error *error);
void formulas_free(struct formulas *formulas);
