#include "cli/screen.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "report/term.h"

/* The other screen, with no cursor and no wrapping. */
#define ENTER "\033[?1049h\033[?25l\033[?7l"
#define LEAVE "\033[?7h\033[?25h\033[?1049l"

enum { COLUMNS_MIN = 20, COLUMNS_MAX = 200, SCROLL_MAX = 1 << 20 };

static struct {
    bool is_entered, has_keys;
    struct termios before;
    struct screen_size shown;
    int scroll;
} screen;

bool screen_enter(void)
{
    if (!term_is_capable(STDOUT_FILENO) || tcgetpgrp(STDOUT_FILENO) != getpgrp())
        return false;
    screen.has_keys = tcgetattr(STDIN_FILENO, &screen.before) == 0;
    if (screen.has_keys) {
        struct termios keys = screen.before;
        keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
        keys.c_cc[VMIN] = keys.c_cc[VTIME] = 0;
        keys.c_cc[VSUSP] = _POSIX_VDISABLE; /* a stopped collector would lose events */
        tcsetattr(STDIN_FILENO, TCSANOW, &keys);
    }
    fputs(ENTER, stdout);
    atexit(screen_leave);
    return screen.is_entered = true;
}

void screen_leave(void)
{
    if (!screen.is_entered)
        return;
    screen.is_entered = false;
    fputs(LEAVE, stdout);
    fflush(stdout);
    if (screen.has_keys)
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &screen.before);
}

struct screen_size screen_size(void)
{
    struct winsize size = {0};
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || !size.ws_col || !size.ws_row)
        return (struct screen_size){TERM_COLUMNS, 24};
    return (struct screen_size){MIN(MAX(size.ws_col, COLUMNS_MIN), COLUMNS_MAX), size.ws_row};
}

/* Arrows and paging keys are known by a character of their sequences. */
static int key_scroll(char key)
{
    const int page = MAX(screen.shown.rows / 2, 1);
    return strchr("jB", key)    ? 1
           : strchr("kA", key)  ? -1
           : strchr(" 6", key)  ? page
           : strchr("b5", key)  ? -page
           : strchr("gH1", key) ? -SCROLL_MAX
           : strchr("GF4", key) ? SCROLL_MAX
                                : 0;
}

enum screen_event screen_poll(void)
{
    char keys[64];
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    const ssize_t count =
        screen.has_keys && poll(&input, 1, 0) > 0 ? read(STDIN_FILENO, keys, sizeof(keys)) : 0;
    for (ssize_t i = 0; i < count; i++) {
        if (keys[i] == 'q' || keys[i] == 'Q')
            return SCREEN_QUIT;
        screen.scroll =
            MIN(MAX(screen.scroll + (keys[i] ? key_scroll(keys[i]) : 0), 0), SCROLL_MAX);
    }
    const struct screen_size size = screen_size();
    return count > 0 || size.columns != screen.shown.columns || size.rows != screen.shown.rows
               ? SCREEN_MOVED
               : SCREEN_QUIET;
}

void screen_show(const char *text, int fixed_lines)
{
    int lines = 0, row = 0;
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        lines++;
    screen.shown = screen_size();
    const int room = MAX(screen.shown.rows - 1, 1);
    fixed_lines = room > fixed_lines + 1 ? fixed_lines : 0;
    screen.scroll = MIN(screen.scroll, MAX(lines - room, 0));
    for (int line = 0; line < lines && row < room; line++) {
        const char *end = strchr(text, '\n');
        if (line < fixed_lines || line >= fixed_lines + screen.scroll)
            printf("\033[%dH\033[K%.*s", ++row, (int)(end - text), text);
        text = end + 1;
    }
    if (row < screen.shown.rows) {
        printf("\033[%dH\033[J\033[%dH%sq quits", row + 1, screen.shown.rows,
               term_style(STYLE_DIM));
        if (lines > room)
            printf("; arrows scroll (%d above, %d below)", screen.scroll,
                   lines - room - screen.scroll);
        fputs(term_style(STYLE_PLAIN), stdout);
    }
    fflush(stdout);
}
