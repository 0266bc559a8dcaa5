#include <math.h>

#include "base/outfile.h"
#include "cli/command.h"
#include "formats/json.h"
#include "metrics/cpu.h"
#include "report/advice/calibrate.h"

static const struct option_spec calibrate_options[] = {
    {"output", 'o', "FILE", "save them too, for 'advise --machine'"},
    {0},
};

static void write_text(const struct calibration *calibration, FILE *file)
{
    fprintf(file, "# The latencies of %s, measured at %.2f GHz.\n", cpu_this().id,
            calibration->ghz);
    for (size_t i = 0; i < LATENCY_COUNT; i++) {
        const struct latency *latency = &calibration->latencies[i];
        if (isfinite(latency->value))
            fprintf(file, "%-19s = %-7.1f # %s\n", latency->name, latency->value, latency->about);
        else
            fprintf(file, "# %s could not be measured, and keeps its usual value.\n",
                    latency->name);
    }
}

static void print_json(const struct calibration *calibration)
{
    json_t *root = json_object();
    json_put(root, "cpu", json_text(cpu_this().id));
    json_put(root, "ghz", json_number(calibration->ghz));
    for (size_t i = 0; i < LATENCY_COUNT; i++)
        json_put(root, calibration->latencies[i].name,
                 json_number(calibration->latencies[i].value));
    json_print(root, stdout);
}

static int calibrate_run(const struct arguments *arguments)
{
    if (arguments->operand_count)
        return cli_fail("calibrate takes no operand. To save its results, use -o FILE.");
    const char *path = option_text(arguments, "output", NULL);
    struct calibration calibration;
    struct outfile file = {0};
    struct error error;
    if (path && outfile_open(&file, path, &error) < 0)
        return cli_fail("%s", error.text);
    if (calibration_measure(&calibration, &error) < 0) {
        if (path)
            outfile_discard(&file);
        return cli_fail("%s", error.text);
    }
    if (option_given(arguments, "json"))
        print_json(&calibration);
    else
        write_text(&calibration, stdout);
    if (path && file.stream != stdout)
        write_text(&calibration, file.stream);
    return path && outfile_commit(&file, &error) < 0 ? cli_fail("%s", error.text) : EXIT_DONE;
}

COMMAND(calibrate) = {
    .name = "calibrate",
    .rank = 73,
    .summary = "measure this machine's latencies, for advise",
    .usage = "[-o FILE] [--json]",
    .about = "Measures the latencies of the caches, memory, the TLB, branches, floating point\n"
             "and page faults. It needs no counters and takes a few seconds. Run it on the\n"
             "machine that you record on, while that is quiet.",
    .example = "nanolap calibrate -o machine.txt\n"
               "nanolap advise nanolap.lap --machine machine.txt",
    .options = {calibrate_options, json_options},
    .run = calibrate_run,
};
