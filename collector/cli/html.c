#include "cli/html.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/must.h"
#include "cli/input.h"

const struct option_spec html_options[] = {
    {"html", 0, "FILE", "also write one page with charts, which works offline"},
    {0},
};

bool html_takes_output(const struct arguments *arguments)
{
    return strcmp(option_text(arguments, "html", ""), "-") == 0;
}

static bool is_named_as_page(const char *path)
{
    const char *extension = strrchr(path, '.');
    return extension && strncasecmp(extension, ".htm", 4) == 0;
}

/* `--html *.lap` would put the page in the place of the first trace. */
static bool holds_other_data(const char *path)
{
    struct stat status;
    if (is_named_as_page(path) || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    const int first = fgetc(file);
    fclose(file);
    return first != EOF && first != '<';
}

int html_check(const struct arguments *arguments)
{
    const char *path = option_text(arguments, "html", NULL);
    const char *format = option_given(arguments, "json") ? "json" : "markdown";
    if (html_takes_output(arguments) && option_given(arguments, format))
        return cli_fail("the page and --%s cannot share standard output. Give --html a file",
                        format);
    if (path && !html_takes_output(arguments) && holds_other_data(path))
        return cli_fail("%s exists and is not a page, so it was left alone. --html takes the file "
                        "to write, as in '--html report.html'",
                        path);
    return EXIT_DONE;
}

int html_write(const struct arguments *arguments, const struct page_traces *traces,
               const struct comparison *comparison)
{
    const char *path = option_text(arguments, "html", NULL);
    if (!path)
        return EXIT_DONE;
    struct error error;
    if (page_write(path, traces, comparison, &error) < 0)
        return cli_fail("%s", error.text);
    return EXIT_DONE;
}

void html_tell(const struct arguments *arguments)
{
    if (option_given(arguments, "html") && !html_takes_output(arguments))
        cli_say("wrote %s", option_text(arguments, "html", NULL));
}

int html_write_comparison(const struct arguments *arguments, const struct comparison *comparison)
{
    if (!option_given(arguments, "html"))
        return EXIT_DONE;
    const struct input_file *files = comparison->files + comparison->file_counts[SIDE_BASE];
    const size_t count = comparison->file_counts[SIDE_NEW];
    char **paths = NEW_ARRAY(char *, count), **names = NEW_ARRAY(char *, count), **recordings;
    for (size_t i = 0; i < count; i++) {
        paths[i] = files[i].path;
        names[i] = files[i].name;
    }
    struct summary summary = {0};
    struct query query = {.options = comparison->options};
    int status = input_summarise(&query, &summary, paths, names, count, &recordings);
    if (status == EXIT_DONE) {
        MUST(summary_finish(&summary) == 0);
        struct report report;
        report_init(&report, &query, &summary, recordings);
        const struct page_traces traces = {&report, &query, &summary, paths, count};
        status = html_write(arguments, &traces, comparison);
        report_free(&report);
    }
    free(recordings);
    summary_free(&summary);
    query_free(&query);
    free(names);
    free(paths);
    return status;
}
