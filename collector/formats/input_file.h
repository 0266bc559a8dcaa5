/* An input whose format is known, and that can be read more than once. */
#pragma once

#include <stdio.h>

#include "formats/source.h"

enum input_format {
    INPUT_TRACE,
    INPUT_CUBEX,
    INPUT_VTUNE,
    INPUT_PATHS,
    INPUT_NAMES,
    INPUT_FOLDED,
};

struct input_file {
    char *name; /* for messages */
    char *path; /* to read it by: `name`, or that of the copy */
    FILE *copy; /* a temporary file, for a pipe or a gzipped trace */
    enum input_format format;
};

/* Opens `count` inputs. Messages name the path. Close them even on failure. */
int input_files_open(struct input_file **files, char *const *paths, size_t count,
                     struct error *error);
/* The same for a reader that has its own messages: each is taken for a trace, whatever it holds. */
int input_files_hold(struct input_file **files, char *const *paths, size_t count,
                     struct error *error);
void input_files_close(struct input_file *files, size_t count);

/* Puts the input's name in place of its copy's path, if the message starts with that. */
void input_file_reword(const struct input_file *file, struct error *message);

/* From the start of a source that has just been opened. */
int input_recognise(struct source *source, enum input_format *format, struct error *error);
