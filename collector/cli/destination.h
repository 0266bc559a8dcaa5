/* The file that a recording goes to. An earlier trace is replaced only by a good one. With none to
 * protect, the file takes its name at once, so that it can be read while it grows. */
#pragma once

#include "cli/recording.h"
#include "session/flight.h"

extern const struct option_spec flight_option_specs[]; /* --keep, --window, --max-size */

struct destination {
    struct outfile file;
    const char *path;
    bool is_new;
    struct flight *flight; /* or NULL */
};

/* These two make it the recording's output. The second does nothing unless the options ask. */
int destination_open(struct destination *destination, const char *path, struct recording *recording,
                     struct error *error);
int destination_add_flight(struct destination *destination, struct recording *recording,
                           const struct arguments *arguments, struct error *error);
/* After the recording has stopped: puts the file in its place, and says what it holds. */
int destination_conclude(struct destination *destination, struct recording *recording,
                         struct error *error);
/* Releases it, and leaves what was there before unless it was concluded. */
void destination_abandon(struct destination *destination);
