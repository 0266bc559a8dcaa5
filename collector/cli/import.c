#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/must.h"
#include "base/outfile.h"
#include "base/units.h"
#include "cli/command.h"
#include "formats/xpedite_folder.h"
#include "metrics/event.h"

static const double hz_min = 1e6, hz_max = 1e11;

static const struct option_spec import_options[] = {
    {"output", 'o', "FILE", "the trace to write (nanolap.lap); - is standard output"},
    {"hz", 0, "N", "ticks in a second, in place of the rate that Xpedite measured"},
    {"cpu", 0, "ID", "the CPU that it ran on, for topdown: GenuineIntel-6-55-7"},
    {"counters", 0, "A,B,...", "the counters' names: general ones first, then fixed ones"},
    {"run", 0, "ID", "the run to import, if the folder holds several"},
    {"salvage", 0, NULL, "import what can be read of a cut or damaged capture"},
    {0},
};

static void warn(const char *message)
{
    cli_say("warning: %s", message);
}

static int read_counters(const struct arguments *arguments, struct names *names,
                         struct error *error)
{
    size_t cursor = 0;
    int status = 0;
    for (const char *list; !status && (list = option_next(arguments, "counters", &cursor));) {
        for (char name[EVENT_NAME_BYTES]; (status = event_list_next(&list, name, error)) > 0;) {
            if (names_find(names, name) >= 0)
                return error_set(error, EINVAL, "--counters names '%s' twice", name);
            MUST(names_add(names, name, sizeof(name)) >= 0);
        }
    }
    return status;
}

static int complete_counters(const struct xpedite *capture, struct names *names,
                             struct error *error)
{
    if (names->texts.count && names->texts.count != capture->counter_count && capture->events)
        return error_set(error, EINVAL,
                         "--counters names %zu, but the capture has %u. List them as the profile "
                         "did: general counters first, then fixed ones.",
                         names->texts.count, capture->counter_count);
    if (!names->texts.count && capture->counter_count)
        warn("a capture does not name its counters, so they are pmc0 and so on. For ipc and "
             "topdown, give --counters and --cpu.");
    while (names->texts.count < capture->counter_count) {
        char name[32];
        snprintf(name, sizeof(name), "pmc%zu", names->texts.count);
        MUST(names_add(names, name, sizeof(name)) >= 0);
    }
    return 0;
}

static int write_trace(const struct xpedite *capture, const char *cpu, const struct names *counters,
                       const char *path, struct error *error)
{
    if (capture->hz < hz_min || capture->hz > hz_max)
        return error_set(error, EINVAL, "the capture has no credible tick rate. Give --hz.");
    if (strcmp(path, "-") == 0 && isatty(STDOUT_FILENO))
        return error_set(error, EINVAL, "a trace is not text. Redirect it, or give -o FILE.");
    struct outfile file;
    int status = outfile_open(&file, path, error);
    if (status)
        return status;
    struct trace_writer writer = {.output = trace_output_stream, .context = file.stream};
    status = xpedite_write(capture, cpu, counters->texts.items, &writer);
    trace_writer_free(&writer);
    if (!status)
        return outfile_commit(&file, error);
    outfile_discard(&file);
    return error_set(error, -status, "cannot write %s: %s", path, strerror(-status));
}

static int convert(const struct arguments *arguments, struct xpedite_folder *folder,
                   struct names *counters, struct error *error)
{
    const char *id = option_text(arguments, "cpu", NULL);
    const char *output = option_text(arguments, "output", "nanolap.lap");
    struct xpedite *capture = &folder->capture;
    struct cpu cpu = {0};
    double hz = 0;
    if (option_real(arguments, "hz", hz_min, hz_max, &hz, error) < 0 ||
        option_integer(arguments, "run", 1, INT64_MAX, &folder->run, error) < 0 ||
        (id && cpu_parse(id, &cpu, error) < 0) || read_counters(arguments, counters, error) < 0 ||
        xpedite_folder_open(folder, arguments->operands[1], error) < 0 ||
        complete_counters(capture, counters, error) < 0)
        return -EINVAL;
    capture->hz = hz ? hz : capture->hz;
    if (capture->counter_count && !cpu.model && option_given(arguments, "counters"))
        warn(id ? "there are no topdown formulas for that CPU; see 'nanolap metrics'."
                : "a capture does not name its CPU. For topdown, give --cpu.");
    const int status = write_trace(capture, id, counters, output, error);
    if (!status)
        cli_say("wrote %s: %s events, from %zu thread%s", output, units_count(capture->events).text,
                capture->threads.count, capture->threads.count == 1 ? "" : "s");
    return status;
}

static int import_run(const struct arguments *arguments)
{
    if (arguments->operand_count != 2 || strcasecmp(arguments->operands[0], "xpedite") != 0)
        return cli_fail("name the format and a folder, as in 'nanolap import xpedite DIR -o "
                        "run.lap'. 'nanolap tree' reads other tools' profiles as they are.");
    struct xpedite_folder folder = {.warn = warn,
                                    .capture.salvage = option_given(arguments, "salvage")};
    struct names counters = {0};
    struct error error;
    const int status = convert(arguments, &folder, &counters, &error);
    names_free(&counters);
    xpedite_folder_close(&folder);
    return status < 0 ? cli_fail("%s", error.text) : EXIT_DONE;
}

COMMAND(import) = {
    .name = "import",
    .rank = 120,
    .summary = "make a trace out of an Xpedite capture",
    .usage = "xpedite DIR [OPTION]...",
    .about = "Reads a folder with xpedite-appinfo.txt and a .data file for each thread, of either\n"
             "version, and writes a trace that every other command takes.\n"
             "\n"
             "A capture names neither its counters nor its CPU. Give both for topdown.",
    .example = "nanolap import xpedite capture/ -o run.lap\n"
               "nanolap import xpedite capture/ -o run.lap --cpu GenuineIntel-6-55-7 \\\n"
               "    --counters INST_RETIRED.ANY,CPU_CLK_UNHALTED.THREAD",
    .options = {import_options},
    .run = import_run,
};
