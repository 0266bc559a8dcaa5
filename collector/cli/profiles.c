#include "cli/profiles.h"

#include "formats/profile_input.h"
#include "report/term.h"

void profiles_say_notes(const struct profile *profile)
{
    ARRAY_EACH (note, profile->notes)
        cli_say("note: %s", term_text(*note, 6 * TERM_COLUMNS).text);
}

int profiles_read(struct profile *profile, char *const *paths, size_t count,
                  const struct trace_profile_options *options)
{
    struct error error;
    if (profile_load_with(profile, paths, count, options, &error) < 0)
        return cli_fail("%s", error.text);
    profiles_say_notes(profile);
    return EXIT_DONE;
}

void profiles_explain_empty(const struct profile *profile)
{
    if (!profile->nodes.count)
        cli_say("there are no regions in the input. Mark some with NANOLAP_SCOPE, or build the "
                "program with -finstrument-functions, and record again.");
}

int profiles_top(const struct arguments *arguments, size_t usual, size_t *top, struct error *error)
{
    int64_t given = option_given(arguments, "json") ? INT64_MAX : (int64_t)usual;
    const int status = option_integer(arguments, "top", 1, INT32_MAX, &given, error);
    *top = option_given(arguments, "all") ? SIZE_MAX : (size_t)given;
    return status;
}
