#include "formats/profile_input.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/must.h"
#include "formats/cubex.h"
#include "formats/stacks.h"
#include "formats/vtune.h"
#include "profile/merge.h"

struct inputs {
    struct input_file *files;
    size_t count;
    const struct trace_profile_options *options;
    struct error *error;
};

/* How prof2calltree's files end, after the prefix that they share; the best first. */
static const char *const names_endings[] = {"nice_names", "names", NULL};
static const char *const paths_endings[] = {"paths", NULL};

/* `path` with `to` in place of the last of its `from`, for free(); NULL if it has none. */
static char *swap_ending(const char *path, const char *const *from, const char *to)
{
    for (; *from; from++) {
        const char *last = NULL;
        for (const char *at = basename(path); (at = strstr(at, *from)); at++)
            last = at;
        char *swapped;
        if (last) {
            MUST(asprintf(&swapped, "%.*s%s%s", (int)(last - path), path, to,
                          last + strlen(*from)) >= 0);
            return swapped;
        }
    }
    return NULL;
}

static size_t count_format(const struct inputs *inputs, size_t before, enum input_format format)
{
    size_t count = 0;
    for (size_t i = 0; i < before; i++)
        count += inputs->files[i].format == format;
    return count;
}

/* The given names file that goes with a paths file: by its name, or else by its place. */
static const struct input_file *given_names(const struct inputs *inputs, size_t paths)
{
    const struct input_file *files = inputs->files, *found = NULL;
    for (const char *const *ending = names_endings; *ending && !found; ending++) {
        char *wanted = swap_ending(files[paths].name, paths_endings, *ending);
        for (size_t i = 0; wanted && i < inputs->count; i++)
            if (files[i].format == INPUT_NAMES && strcmp(files[i].name, wanted) == 0)
                found = &files[i];
        free(wanted);
    }
    const bool paired = count_format(inputs, inputs->count, INPUT_NAMES) ==
                        count_format(inputs, inputs->count, INPUT_PATHS);
    size_t place = count_format(inputs, paths, INPUT_PATHS);
    for (size_t i = 0; !found && paired && i < inputs->count; i++)
        if (files[i].format == INPUT_NAMES && place-- == 0)
            found = &files[i];
    return found;
}

/* The other file of the pair, beside this one, for free(). NULL if there is none. */
static char *find_partner(const struct input_file *file)
{
    const bool paths = file->format == INPUT_PATHS;
    for (const char *const *to = paths ? names_endings : paths_endings; *to; to++) {
        char *partner = swap_ending(file->name, paths ? paths_endings : names_endings, *to);
        if (partner && access(partner, F_OK) == 0)
            return partner;
        free(partner);
    }
    return NULL;
}

static int read_file(struct profile *profile, const struct input_file *file,
                     struct function_table *table, struct error *error)
{
    struct source source;
    int status = source_open(&source, file->path, error);
    if (!status)
        status = file->format == INPUT_CUBEX   ? cubex_read(profile, &source, error)
                 : file->format == INPUT_VTUNE ? vtune_read(profile, &source, error)
                 : file->format == INPUT_NAMES ? function_names_read(profile, table, &source, error)
                 : file->format == INPUT_PATHS ? paths_read(profile, table, &source, error)
                                               : folded_read(profile, &source, error);
    source_close(&source);
    return status < 0 ? error_prefix(error, status, "%s", file->name) : 0;
}

static int read_pair(struct profile *profile, const struct inputs *inputs, size_t place)
{
    const struct input_file *file = &inputs->files[place];
    const bool paths = file->format == INPUT_PATHS;
    const struct input_file *given = paths ? given_names(inputs, place) : NULL;
    char *found = given ? NULL : find_partner(file);
    if (!given && !found)
        return error_set(inputs->error, ENOENT,
                         "%s: it is a %s file, and its %s file is not beside it. Name both.",
                         file->name, paths ? "paths" : "names", paths ? "names" : "paths");
    const struct input_file beside = {found, found, .format = paths ? INPUT_NAMES : INPUT_PATHS};
    const struct input_file *partner = given ? given : &beside;
    struct function_table table = {0};
    int status = read_file(profile, paths ? partner : file, &table, inputs->error);
    if (!status)
        status = read_file(profile, paths ? file : partner, &table, inputs->error);
    map_free(&table.name_by_id);
    free(found);
    return status;
}

static int read_run(struct profile *profile, const struct inputs *inputs, size_t place)
{
    const struct input_file *file = &inputs->files[place];
    const bool trace = file->format == INPUT_TRACE;
    const int status = trace
                           ? profile_from_trace(profile, file->path, inputs->options, inputs->error)
                       : file->format == INPUT_PATHS || file->format == INPUT_NAMES
                           ? read_pair(profile, inputs, place)
                           : read_file(profile, file, NULL, inputs->error);
    if (status < 0)
        input_file_reword(file, inputs->error);
    ARRAY_EACH (note, profile->notes) {
        struct error text;
        error_set(&text, 0, "%s", *note);
        if (trace)
            input_file_reword(file, &text);
        else
            error_prefix(&text, 0, "%s", file->name);
        *note = profile_text(profile, text.text);
    }
    return status;
}

int profile_load_files(struct profile *profile, struct input_file *files, size_t count,
                       const struct trace_profile_options *options, struct error *error)
{
    if (!count)
        return error_set(error, EINVAL, "name an input, such as nanolap.lap");
    const struct inputs inputs = {files, count, options, error};
    const bool has_paths = count_format(&inputs, count, INPUT_PATHS);
    struct profile *runs = NEW_ARRAY(struct profile, count);
    const char **labels = NEW_ARRAY(const char *, count);
    size_t run_count = 0;
    int status = 0;
    for (size_t i = 0; !status && i < count; i++) {
        if (files[i].format == INPUT_NAMES && has_paths)
            continue;
        labels[run_count] = files[i].name;
        status = read_run(&runs[run_count++], &inputs, i);
    }
    if (run_count == 1)
        *profile = runs[--run_count];
    else if (!status)
        profile_merge(profile, runs, labels, run_count);
    while (run_count)
        profile_free(&runs[--run_count]);
    free(runs);
    free(labels);
    return status;
}

int profile_load_with(struct profile *profile, char *const *paths, size_t count,
                      const struct trace_profile_options *options, struct error *error)
{
    struct input_file *files;
    int status = input_files_open(&files, paths, count, error);
    if (!status)
        status = profile_load_files(profile, files, count, options, error);
    input_files_close(files, count);
    return status;
}

int profile_load(struct profile *profile, char *const *paths, size_t count, struct error *error)
{
    return profile_load_with(profile, paths, count, &(struct trace_profile_options){0}, error);
}
