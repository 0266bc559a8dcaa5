/* The whole terminal, for as long as `top` runs. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct screen_size {
    int columns, rows;
};

enum screen_event { SCREEN_QUIET, SCREEN_MOVED /* resized or scrolled */, SCREEN_QUIT };

/* False unless standard output is a terminal, and we are its foreground job. */
bool screen_enter(void);
/* Puts the terminal back. It also runs at exit. */
void screen_leave(void);
struct screen_size screen_size(void);
/* Takes the keys that were pressed, without waiting. */
enum screen_event screen_poll(void);
/* Shows lines that fit the width. All but the first `fixed_lines` scroll. */
void screen_show(const char *text, int fixed_lines);
