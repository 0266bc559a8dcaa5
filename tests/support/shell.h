/* Runs commands as a user would, in a scratch folder that goes when the test ends. */
#pragma once

#include <criterion/criterion.h>
#include <jansson.h>
#include <string.h>

struct result {
    int status; /* the exit status, or 128 + the signal */
    const char *out, *err;
};

/* Runs a bash command line in the scratch folder, which becomes the test's own folder too. The
 * built `nanolap` is on its PATH, with $NANOLAP_SOURCE, $NANOLAP_BUILD and $NANOLAP_DATA set. */
__attribute__((format(printf, 1, 2))) struct result sh(const char *format, ...);
/* The same, but it must exit with 0. Returns its standard output. */
__attribute__((format(printf, 1, 2))) const char *sh_ok(const char *format, ...);
/* The same, and its output must be one JSON document. */
__attribute__((format(printf, 1, 2))) json_t *sh_json(const char *format, ...);

/* Builds tests/programs/NAME.c (or .cpp) as ./NAME, with -O2, the header's folder and `flags`. */
void build_program(const char *name, const char *flags);

/* Enters the scratch folder, making it on first use. */
void scratch_enter(void);
void write_file(const char *path, const char *text);
/* Skips the test, visibly, if the outside data was not given. */
void need_data(void);
/* Skips the test, visibly, if the library would bring a sanitizer into its host. */
void need_plain_build(void);
/* Skips the test, visibly, if the program is not on the PATH. */
void need_program(const char *name);

/* Follows a path such as "routes.0.total.ns.p50". NULL if there is no such value. */
json_t *json_at(json_t *root, const char *path);
/* The number there; fails the test if there is none. */
double number_at(json_t *root, const char *path);

#define assert_contains(text, part) \
    cr_assert(strstr((text), (part)), "'%s' is missing from:\n%s", (part), (text))
