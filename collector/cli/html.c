#include "cli/html.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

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
    if (html_takes_output(arguments) && option_given(arguments, "json"))
        return cli_fail("the page and --json cannot share standard output. Give --html a file");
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
    if (!html_takes_output(arguments))
        cli_say("wrote %s", path);
    return EXIT_DONE;
}
