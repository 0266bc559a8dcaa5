#include "tests/support/host.h"

double host_told(struct result run, const char *what)
{
    const size_t length = strlen(what);
    double sum = 0;
    for (const char *line = run.err; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (strncmp(line, what, length) == 0 && line[length] == ' ')
            sum += strtod(line + length, NULL);
    }
    return sum;
}

/* The pipe to `sort` also waits for any daemon that the command leaves. */
struct recorded host_record_under(const char *prefix, const char *options, const char *command)
{
    const struct result alone = sh("timeout 30 %s | sort", command);
    cr_assert(!strstr(alone.err, "failed: "), "%s, alone:\n%s", command, alone.err);
    struct recorded recorded = {
        sh("rm -f nanolap.lap; timeout -k 1 30 %s nanolap record %s -- %s | sort", prefix, options,
           command)};
    const struct result run = recorded.run;
    cr_assert(run.status == alone.status && strcmp(run.out, alone.out) == 0,
              "%s gave %d alone:\n%.1000s\nand %d when recorded:\n%.1000s\n%.4000s", command,
              alone.status, alone.out, run.status, run.out, run.err);
    recorded.report = sh_json("nanolap report --json nanolap.lap");
    recorded.fired = host_told(run, "fired");
    recorded.lost = number_at(recorded.report, "lost_events");
    const double stored = number_at(recorded.report, "events");
    cr_assert(recorded.fired > 0 && stored + recorded.lost == recorded.fired,
              "%s fired %.0f, but %.0f were stored and %.0f lost", command, recorded.fired, stored,
              recorded.lost);
    return recorded;
}

struct recorded host_record(const char *options, const char *command)
{
    return host_record_under("", options, command);
}

struct recorded host_record_whole(const char *command)
{
    const struct recorded recorded = host_record("", command);
    const double broken =
        number_at(recorded.report, "incomplete") + number_at(recorded.report, "abandoned");
    cr_assert(!recorded.lost && !broken, "%s: %.0f events lost, %.0f transactions broken", command,
              recorded.lost, broken);
    return recorded;
}

long host_count_processes(void)
{
    return strtol(sh_ok("nanolap txns --csv nanolap.lap | sed 1d | cut -d, -f2 | sort -u | wc -l"),
                  NULL, 10);
}

void need_ability(const char *command)
{
    if (sh("%s", command).status != 0)
        cr_skip_test("'%s' fails here", command);
}
