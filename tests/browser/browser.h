/* Drives one headless Chromium as a user would, over its DevTools pipe. A console message, an
 * exception, a dialog or a request for anything but the page fails the test. */
#pragma once

#include "tests/support/shell.h"

enum browser_key { KEY_ENTER, KEY_ESCAPE, KEY_RIGHT, KEY_DOWN, KEY_TAB };

/* Opens a file of the scratch folder in a wide, light window. Skips the test without Chromium. */
void browser_open(const char *file);
/* For a suite's .fini. */
void browser_close(void);

void browser_resize(int width);
void browser_prefer_dark(void);
/* Clicks the middle of the first element that matches a CSS selector. */
void browser_click(const char *selector);
void browser_click_at(double x, double y);
void browser_press(enum browser_key key);

/* The value of a script, in which $ and $$ find one element and an array of them. */
__attribute__((format(printf, 1, 2))) json_t *browser_eval(const char *format, ...);
/* The visible text of all that match, joined by '|'. */
const char *browser_text(const char *selector);

#define assert_shows(selector, text)                                              \
    cr_assert_str_eq(browser_text(selector), (text), "%s shows '%s'", (selector), \
                     browser_text(selector))
#define assert_page(script) \
    cr_assert(json_is_true(browser_eval("%s", (script))), "false: %s", (script))
