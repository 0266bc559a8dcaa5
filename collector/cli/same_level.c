/* `record --same-level REGION --plan TRACE`. */
#include <errno.h>

#include "cli/recording.h"
#include "formats/profile_input.h"
#include "profile/regions.h"
#include "report/term.h"

static int choose_level(struct recording *recording, const struct profile *profile,
                        const char *name, struct error *error)
{
    struct regions regions;
    regions_init(&regions, profile);
    const int32_t place = regions_find(&regions, name, error);
    if (place >= 0) {
        const node_list level = regions_same_level(&regions, (uint32_t)place);
        ARRAY_EACH (each, level) {
            const char *chosen = regions.list.items[*each].name;
            recording_choose(recording,
                             &(struct probe){chosen, .file = "", .function = "", .enabled = true});
        }
        cli_say("timing %s of level %u", term_plural(level.count, "region").text,
                regions.list.items[place].place.level);
        free(level.items);
    }
    regions_free(&regions);
    return MIN(place, 0);
}

int recording_read_level(struct recording *recording, const struct arguments *arguments,
                         struct error *error)
{
    const char *name = option_text(arguments, "same-level", NULL);
    char *plan = (char *)option_text(arguments, "plan", NULL);
    if (!name && !plan)
        return 0;
    if (!name || !plan)
        return error_set(error, EINVAL,
                         "--same-level and --plan go together. Record once with every region on, "
                         "and give that trace as the plan.");
    if (recording->options.selection != SELECT_ALL)
        return error_set(error, EINVAL,
                         "--same-level chooses the probes, so give no -e or --probes");
    struct profile profile = {0};
    int status = profile_load(&profile, &plan, 1, error);
    if (!status && (status = choose_level(recording, &profile, name, error)) < 0)
        error_prefix(error, status, "%s", plan);
    profile_free(&profile);
    return status;
}
