#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/command.h"
#include "formats/json.h"
#include "report/term.h"
#include "session/leftovers.h"
#include "session/replay.h"
#include "trace/reader.h"

static const struct option_spec recover_options[] = {
    {"discard", 0, NULL, "free all the rings that are waiting, and recover nothing"},
    {0},
};

struct heading {
    int shm_id; /* -1 if the trace names none */
    int64_t origin_realtime_ns;
    bool is_stopped;
};

static int stop_at_clock(void *unused, const struct record *record)
{
    (void)unused;
    return record->type == RECORD_CLOCK;
}

static int heading_read(struct heading *heading, const char *path, bool to_end, struct error *error)
{
    struct names names = {0};
    struct catalog catalog;
    catalog_init(&catalog, &names);
    const int status = trace_read_file(path, &catalog, to_end ? NULL : stop_at_clock, NULL, error);
    const char *rings = catalog_info(&catalog, INFO_RINGS);
    *heading = (struct heading){rings ? (int)strtol(rings, NULL, 10) : -1,
                                catalog.origin_realtime_ns, catalog.stopped};
    catalog_free(&catalog);
    names_free(&names);
    return MIN(status, 0);
}

static int rings_open(struct leftover *rings, const struct heading *heading)
{
    const int status = leftover_open(rings, heading->shm_id);
    const struct journal *journal = status < 0 ? NULL : rings->pool.journal;
    if (!journal ||
        (journal->origin_realtime_ns == heading->origin_realtime_ns && !journal->is_finished))
        return status;
    leftover_close(rings);
    return -ENOENT;
}

/* 0 if the trace turns out to need nothing. */
static int explain_no_rings(int status, const char *path, struct error *error)
{
    struct heading heading;
    if (heading_read(&heading, path, true, error) < 0)
        return -EINVAL;
    if (heading.is_stopped)
        return 0;
    return error_set(
        error, -status, "cannot recover %s: %s. What it holds can still be read.", path,
        heading.shm_id < 0  ? "its rings were not kept; only those of nanolap_start() are"
        : status == -EACCES ? "its rings belong to another user"
        : status == -EPROTO ? "its rings are of another release of nanolap"
        : status == -ENOENT ? "its rings are gone. They last until a reboot, and only in the "
                              "machine or container that recorded it"
                            : strerror(-status));
}

static int append(FILE *file, const char *path, const struct pool *pool,
                  struct session_totals *added, struct error *error)
{
    const struct journal *journal = pool->journal;
    const struct checkpoint *checkpoint = replay_checkpoint(pool);
    struct stat about;
    if (pool_is_collected(pool))
        return error_set(error, EBUSY, "%s is still being recorded, by process %u", path,
                         journal->pid);
    if (!checkpoint || fstat(fileno(file), &about) != 0 ||
        (uint64_t)about.st_size < checkpoint->bytes)
        return error_set(error, EINVAL,
                         "%s is shorter than its program left it: is it an earlier copy?", path);
    int status =
        ftruncate(fileno(file), (off_t)checkpoint->bytes) == 0 && fseeko(file, 0, SEEK_END) == 0
            ? replay_run(pool, trace_output_stream, file, added)
            : -errno;
    if (status == 0 && fsync(fileno(file)) != 0)
        status = -errno;
    if (status < 0)
        error_set(error, -status, "cannot write %s: %s. Its rings are kept for another try.", path,
                  strerror(-status));
    return status;
}

/* 1 if there was something to do. */
static int recover(const char *path, struct session_totals *added, struct error *error)
{
    struct heading heading;
    struct leftover rings;
    if (strcmp(path, "-") == 0)
        return error_set(error, EINVAL, "a trace is completed in place, so name its file");
    int status = heading_read(&heading, path, false, error);
    if (status < 0)
        return status;
    FILE *file = fopen(path, "r+e");
    const int open_code = errno;
    if (file)
        flock(fileno(file), LOCK_EX);
    if ((status = rings_open(&rings, &heading)) < 0) {
        status = explain_no_rings(status, path, error);
    } else {
        status =
            file ? append(file, path, &rings.pool, added, error) ?: 1
                 : error_set(error, open_code, "cannot write %s: %s", path, strerror(open_code));
        if (status > 0)
            leftover_remove(&rings.pool, rings.shm_id);
        leftover_close(&rings);
    }
    if (file)
        fclose(file);
    return status;
}

static int recover_all(const struct arguments *arguments, json_t *results)
{
    int exit_status = EXIT_DONE;
    for (char **path = arguments->operands; *path; path++) {
        struct session_totals added = {0};
        struct error error;
        const int status = recover(*path, &added, &error);
        if (status < 0)
            exit_status = cli_fail("%s", error.text);
        else if (results)
            json_array_append_new(results, json_pack("{so sI sI}", "trace", json_text(*path),
                                                     "events", (json_int_t)added.events,
                                                     "lost_events", (json_int_t)added.lost_events));
        else if (status == 0)
            cli_say("%s is whole: there is nothing to recover", *path);
        else
            cli_say("recovered %s into %s", term_plural(added.events, "event").text, *path);
    }
    return exit_status;
}

static int list_waiting(bool discard, json_t *results)
{
    struct leftovers found;
    leftovers_find(&found);
    ARRAY_EACH (leftover, found.list) {
        const struct journal *journal = leftover->pool.journal;
        char path[PATH_MAX];
        snprintf(path, sizeof(path), "%.*s", PATH_MAX - 1, journal->path);
        if (results)
            json_array_append_new(results, json_pack("{so sI}", "trace", json_text(path), "pid",
                                                     (json_int_t)journal->pid));
        else
            printf("%s (process %u)\n", term_text(path, TERM_COLUMNS).text, journal->pid);
        if (discard)
            leftover_remove(&leftover->pool, leftover->shm_id);
    }
    if (!results)
        cli_say("%s the rings of %s", discard ? "discarded" : "found",
                term_plural(found.list.count, "unfinished trace").text);
    leftovers_free(&found);
    return EXIT_DONE;
}

static int recover_run(const struct arguments *arguments)
{
    const bool discard = option_given(arguments, "discard");
    if (discard && arguments->operand_count)
        return cli_fail("--discard frees the rings of every trace, and takes no name");
    json_t *results = option_given(arguments, "json") ? json_array() : NULL;
    const int status =
        arguments->operand_count ? recover_all(arguments, results) : list_waiting(discard, results);
    if (results)
        json_print(results, stdout);
    return status;
}

COMMAND(recover) = {
    .name = "recover",
    .rank = 200,
    .summary = "complete the trace of a program that crashed while recording itself",
    .usage = "TRACE...\n"
             "[--discard]",
    .about = "A program that called nanolap_start() and was then killed leaves its last events\n"
             "in shared memory. This adds them to its trace, in place, and frees that memory.\n"
             "The trace may have been renamed since. With no TRACE, it lists those that wait.\n"
             "\n"
             "A trace made by 'nanolap record' needs none of this.",
    .example = "nanolap recover app.lap",
    .options = {recover_options, json_options},
    .run = recover_run,
};
