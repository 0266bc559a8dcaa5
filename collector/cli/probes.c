#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/outfile.h"
#include "cli/remote.h"
#include "formats/elf_probes.h"
#include "formats/probe_baseline.h"
#include "report/probe_states.h"
#include "report/term.h"
#include "trace/reader.h"

static const struct option_spec probes_options[] = {
    {"save", 0, "FILE", "write the probes to FILE, as a baseline"},
    {"check", 0, "FILE", "exit with 1 if they differ from the baseline in FILE"},
    {"strict", 0, NULL, "with --check, also fail for a probe that only moved"},
    {0},
};

static int binary_read(struct probe_list *list, const char *path, struct error *error)
{
    struct elf_program program;
    int status = elf_program_open(&program, path, true, error);
    if (status < 0)
        return status;
    status = elf_program_probes(&program, list, error);
    ARRAY_EACH (name, program.missing.texts)
        cli_say("warning: cannot find %s, which %s links, so its probes are not listed. "
                "LD_LIBRARY_PATH can say where it is.",
                term_text(*name, TERM_COLUMNS).text, path);
    elf_program_close(&program);
    return status;
}

static bool is_trace(const char *path)
{
    uint8_t start[64];
    FILE *file = fopen(path, "re");
    const size_t size = file ? fread(start, 1, sizeof(start), file) : 0;
    if (file)
        fclose(file);
    return trace_recognise(start, size);
}

static int file_read(struct probe_list *list, const char *path, struct error *error)
{
    struct stat about;
    const bool piped =
        strcmp(path, "-") == 0 || (stat(path, &about) == 0 && S_ISFIFO(about.st_mode));
    if (!piped && !is_trace(path)) {
        const int status = binary_read(list, path, error);
        return status != -ENOEXEC
                   ? status
                   : error_set(error, ENOEXEC,
                               "%s is neither a nanolap trace nor an ELF program or library", path);
    }
    struct error damage;
    const int status = probe_list_read_trace(list, path, &damage, error);
    if (*damage.text)
        cli_say("warning: %s %s", path, damage.text);
    return status;
}

/* Fills the list from whichever source was named. */
static int source_read(const struct arguments *arguments, struct probe_list *list,
                       struct error *error)
{
    if (arguments->operand_count + option_given(arguments, "pid") != 1)
        return error_set(error, EINVAL,
                         "name one binary or trace, as in 'nanolap probes ./app', or use -p PID");
    if (arguments->operand_count)
        return file_read(list, arguments->operands[0], error);
    struct remote remote;
    int status = remote_open(&remote, arguments, error);
    if (status == 0)
        status = remote_list(&remote, list, error);
    remote_close(&remote);
    return status;
}

static int list_check(const struct arguments *arguments, const struct probe_list *list)
{
    struct probe_check check = {.baseline = option_text(arguments, "check", NULL),
                                .probe_count = list->probes.count,
                                .strict = option_given(arguments, "strict")};
    struct probe_list baseline = {0};
    struct error error;
    int status;
    if (probe_baseline_load(&baseline, check.baseline, &error) < 0) {
        status = cli_fail("%s", term_text(error.text, sizeof(error.text)).text);
    } else {
        check.changes = probe_changes_find(&baseline, list);
        (option_given(arguments, "json") ? probe_check_print_json : probe_check_print_text)(&check);
        status = probe_check_failures(&check) ? EXIT_CHECK_FAILED : EXIT_DONE;
    }
    free(check.changes.list.items);
    probe_list_free(&baseline);
    return status;
}

static int list_save(const struct probe_list *list, const char *path, const char *source)
{
    struct error error;
    if (outfile_would_replace(path, source))
        return cli_fail("--save would overwrite %s itself; name a file such as probes.json",
                        source);
    if (!list->probes.count)
        return cli_fail("%s was not written, since there is nothing to save", path);
    if (probe_baseline_save(list, path, &error) < 0)
        return cli_fail("%s", error.text);
    cli_say("saved %s to %s", term_plural(list->probes.count, "probe").text, path);
    return EXIT_DONE;
}

static int list_use(const struct arguments *arguments, const struct probe_list *list)
{
    const char *save = option_text(arguments, "save", NULL);
    int status = EXIT_DONE;
    if (!list->probes.count)
        cli_say("found no probes. Is the program built with <nanolap.h>, and without "
                "-DNANOLAP_DISABLE? Those of -finstrument-functions are known once they have run.");
    if (option_given(arguments, "check"))
        status = list_check(arguments, list);
    else if (option_given(arguments, "json") && !(save && strcmp(save, "-") == 0))
        probe_list_print_json(list, json_false(), stdout);
    else if (!save)
        probe_list_print_text(list);
    if (save && status != EXIT_ERROR && list_save(list, save, arguments->operands[0]) != EXIT_DONE)
        status = EXIT_ERROR;
    return status;
}

static int probes_run(const struct arguments *arguments)
{
    if (option_given(arguments, "strict") && !option_given(arguments, "check"))
        return cli_fail("--strict goes with --check FILE");
    struct probe_list list = {0};
    struct error error;
    const bool found = source_read(arguments, &list, &error) == 0;
    probe_list_sort(&list);
    const int status = found ? list_use(arguments, &list) : cli_fail("%s", error.text);
    probe_list_free(&list);
    return status;
}

COMMAND(probes) = {
    .name = "probes",
    .rank = 30,
    .summary = "list probe states, save them, or check them against a baseline",
    .usage = "[OPTION]... BINARY\n"
             "[OPTION]... TRACE\n"
             "[OPTION]... -p PID",
    .about =
        "Lists one probe for each macro in the source, however often it was inlined. A binary\n"
        "is not run and may be stripped; the libraries that it links are listed with it. A\n"
        "trace also says which probes were on when it ended.\n"
        "\n"
        "--check names each probe that was added, removed, or changed in kind or in state,\n"
        "and exits with 1. A probe that only moved is listed, but passes.",
    .example = "nanolap probes ./app\n"
               "nanolap probes ./app --save probes.json\n"
               "nanolap probes ./app --check probes.json",
    .options = {probes_options, remote_options, json_options},
    .run = probes_run,
};
