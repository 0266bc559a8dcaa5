#include "cli/progress.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/term.h"
#include "runtime/clock.h"

enum { FIRST_DRAW_MS = 300, REDRAW_MS = 100, BAR_COLUMNS = 30, PATH_COLUMNS = 30 };

static struct progress {
    struct query *query;
    record_handler observer; /* the command's own */
    const char *path;
    double file_bytes;
    int64_t due_ms;
    bool drawn;
} progress;

static int64_t now_ms(void)
{
    return clock_ns(CLOCK_MONOTONIC_COARSE) / 1000000;
}

static int progress_observe(void *context, const struct record *record)
{
    if (now_ms() >= progress.due_ms) {
        const struct query *query = progress.query;
        const struct catalog *catalog = query->catalogs.items[query->catalogs.count - 1];
        const double done = MIN((double)catalog->bytes / progress.file_bytes, 1);
        char bar[BAR_COLUMNS + 1] = "";
        memset(bar, '=', (size_t)(done * BAR_COLUMNS));
        fprintf(stderr, "\rReading %s [%-*s] %3.0f%%", term_text(progress.path, PATH_COLUMNS).text,
                BAR_COLUMNS, bar, 100 * done);
        progress.drawn = true;
        progress.due_ms = now_ms() + REDRAW_MS;
    }
    return progress.observer ? progress.observer(context, record) : 0;
}

void progress_start(struct query *query, const char *path)
{
    struct stat file;
    if (!term_is_capable(STDERR_FILENO) || stat(path, &file) != 0 || file.st_size == 0)
        return;
    progress = (struct progress){.query = query,
                                 .observer = query->observer,
                                 .path = path,
                                 .file_bytes = (double)file.st_size,
                                 .due_ms = now_ms() + FIRST_DRAW_MS};
    query->observer = progress_observe;
}

void progress_stop(void)
{
    if (progress.query)
        progress.query->observer = progress.observer;
    if (progress.drawn)
        fputs("\r\033[K", stderr);
    progress = (struct progress){0};
}
