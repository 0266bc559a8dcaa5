#include "tests/browser/browser.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COMMAND_DESCRIPTOR = 3, REPLY_DESCRIPTOR = 4, WIDE = 1280, HEIGHT = 900 };

static struct {
    pid_t pid;
    FILE *commands, *replies; /* JSON messages, each ended by a NUL */
    const char *session;
    json_int_t last_id;
    char url[PATH_MAX + 64];
    bool loaded;
} browser;

static const char *text_at(json_t *root, const char *path)
{
    const char *text = json_string_value(json_at(root, path));
    return text ? text : "";
}

static void event_check(json_t *event, const char *raw)
{
    static const char *const faults[] = {"Runtime.exceptionThrown", "Runtime.consoleAPICalled",
                                         "Log.entryAdded", "Page.javascriptDialogOpening"};
    const char *method = text_at(event, "method"), *url = text_at(event, "params.request.url");
    for (size_t i = 0; i < sizeof(faults) / sizeof(*faults); i++)
        cr_assert(strcmp(method, faults[i]) != 0, "the page did wrong: %.2000s", raw);
    if (strcmp(method, "Network.requestWillBeSent") == 0)
        cr_assert(strcmp(url, browser.url) == 0 || strcmp(url, "data:,") == 0, "fetched %s", url);
    browser.loaded |= strcmp(method, "Page.loadEventFired") == 0;
}

static json_t *receive(void)
{
    static char *raw;
    static size_t capacity;
    cr_assert(getdelim(&raw, &capacity, '\0', browser.replies) > 0, "Chromium has ended:\n%s",
              sh_ok("tail chromium.log"));
    json_t *message = json_loads(raw, JSON_ALLOW_NUL, NULL);
    cr_assert(message && !json_at(message, "error") && !json_at(message, "result.exceptionDetails"),
              "%.2000s", raw);
    event_check(message, raw);
    return message;
}

/* Its parameters are given as to json_pack(). Returns its result. */
static json_t *call(const char *method, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    json_t *command =
        json_pack("{sI ss so ss*}", "id", ++browser.last_id, "method", method, "params",
                  json_vpack_ex(NULL, 0, format, values), "sessionId", browser.session);
    va_end(values);
    cr_assert(json_dumpf(command, browser.commands, 0) == 0 && fputc(0, browser.commands) == 0 &&
              fflush(browser.commands) == 0);
    for (;;) {
        json_t *message = receive();
        if (json_integer_value(json_at(message, "id")) == browser.last_id)
            return json_at(message, "result");
    }
}

static void launch(void)
{
    need_program("\"$CHROMIUM\"");
    int commands[2], replies[2];
    cr_assert(pipe2(commands, O_CLOEXEC) == 0 && pipe2(replies, O_CLOEXEC) == 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, commands[0], COMMAND_DESCRIPTOR);
    posix_spawn_file_actions_adddup2(&actions, replies[1], REPLY_DESCRIPTOR);
    char *argv[] = {"sh", "-c",
                    "exec \"$NANOLAP_SOURCE/tests/browser/chromium\" --remote-debugging-pipe "
                    "about:blank >chromium.log 2>&1",
                    NULL};
    cr_assert(posix_spawnp(&browser.pid, argv[0], &actions, NULL, argv, environ) == 0);
    posix_spawn_file_actions_destroy(&actions);
    close(commands[0]);
    close(replies[1]);
    browser.commands = fdopen(commands[1], "w");
    browser.replies = fdopen(replies[0], "r");

    const char *target =
        text_at(call("Target.createTarget", "{ss}", "url", "about:blank"), "targetId");
    browser.session = text_at(
        call("Target.attachToTarget", "{ss sb}", "targetId", target, "flatten", true), "sessionId");
    call("Runtime.enable", "{}");
    call("Log.enable", "{}");
    call("Network.enable", "{}");
    call("Page.enable", "{}");
}

static void settle(void)
{
    browser_eval("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))");
}

void browser_open(const char *file)
{
    if (!browser.pid)
        launch();
    browser_resize(WIDE);
    char folder[PATH_MAX];
    cr_assert(getcwd(folder, sizeof(folder)));
    snprintf(browser.url, sizeof(browser.url), "file://%s/%s", folder, file);
    browser.loaded = false;
    call("Page.navigate", "{ss}", "url", browser.url);
    while (!browser.loaded)
        receive();
    settle();
}

/* Chromium ends when its pipe closes, so it cannot outlast even a test that is killed. */
void browser_close(void)
{
    if (!browser.pid)
        return;
    fclose(browser.commands);
    fclose(browser.replies);
    waitpid(browser.pid, NULL, 0);
}

void browser_resize(int width)
{
    call("Emulation.setDeviceMetricsOverride", "{si si si sb}", "width", width, "height", HEIGHT,
         "deviceScaleFactor", 1, "mobile", false);
    settle();
    settle();
}

void browser_prefer_dark(void)
{
    call("Emulation.setEmulatedMedia", "{s[{ss ss}]}", "features", "name", "prefers-color-scheme",
         "value", "dark");
    settle();
}

void browser_click_at(double x, double y)
{
    const char *const types[] = {"mousePressed", "mouseReleased"};
    for (size_t i = 0; i < 2; i++)
        call("Input.dispatchMouseEvent", "{ss sf sf ss si}", "type", types[i], "x", x, "y", y,
             "button", "left", "clickCount", 1);
    settle();
}

void browser_click(const char *selector)
{
    json_t *box = browser_eval("const node = $(`%s`); node.scrollIntoView({block: 'center'});"
                               "node.getBoundingClientRect().toJSON()",
                               selector);
    browser_click_at(number_at(box, "x") + number_at(box, "width") / 2,
                     number_at(box, "y") + number_at(box, "height") / 2);
}

void browser_press(enum browser_key key)
{
    static const struct {
        const char *name, *text;
        int code;
    } keys[] = {[KEY_ENTER] = {"Enter", "\r", 13},
                [KEY_ESCAPE] = {"Escape", "", 27},
                [KEY_RIGHT] = {"ArrowRight", "", 39},
                [KEY_DOWN] = {"ArrowDown", "", 40},
                [KEY_TAB] = {"Tab", "", 9}};
    const char *const types[] = {"keyDown", "keyUp"};
    for (size_t i = 0; i < 2; i++)
        call("Input.dispatchKeyEvent", "{ss ss ss si}", "type", types[i], "key", keys[key].name,
             "text", keys[key].text, "windowsVirtualKeyCode", keys[key].code);
    settle();
}

json_t *browser_eval(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const json_t *script = json_vsprintf(format, values);
    va_end(values);
    json_t *block = json_sprintf("{const $ = s => document.querySelector(s),"
                                 "$$ = s => [...document.querySelectorAll(s)]; %s}",
                                 json_string_value(script));
    return json_at(call("Runtime.evaluate", "{so sb sb}", "expression", block, "returnByValue",
                        true, "awaitPromise", true),
                   "result.value");
}

const char *browser_text(const char *selector)
{
    return json_string_value(
        browser_eval("$$(`%s`).map(node => node.innerText).join('|')", selector));
}
