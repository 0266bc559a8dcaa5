/* What the export command's two files share. */
#pragma once

#include "base/outfile.h"
#include "cli/command.h"
#include "formats/database.h"
#include "formats/input_file.h"
#include "formats/perfetto.h"

struct job {
    const struct arguments *arguments;
    const struct format *format;
    struct input_file *inputs;
    size_t input_count, trace_count;
    struct outfile file;
    FILE *output; /* leads to the file */
    struct error error;
    struct query query;
    struct rows rows;
    enum row_kind row_kind;
    bool titled;
    bool has_warned; /* of damage, in the tree's notes */
    int64_t around, margin_ns;
    struct tick_range window;
    union {
        struct stream stream;
        struct database database;
        struct perfetto perfetto;
    };
};

struct format {
    const char *name;
    int (*run)(struct job *job);
    int (*write_tree)(struct profile *profile, uint32_t metric, FILE *file, struct error *error);
    bool binary;
};

/* The first option given that is not in `allowed`, a list with spaces around each name; or NULL. */
const char *job_stray_option(const struct job *job, const char *allowed);
/* Fails if there is one. `what` is the thing being exported. */
int job_check_options(struct job *job, const char *allowed, const char *what);

/* Returns the metric called `name`, or the main one if that is NULL. */
int job_load_tree(struct job *job, struct profile *profile, const char *name);
/* Prints its notes. */
void job_release_tree(struct profile *profile);

int export_tree(struct job *job);
int export_csv(struct job *job);
int export_sqlite(struct job *job);
int export_perfetto(struct job *job);
