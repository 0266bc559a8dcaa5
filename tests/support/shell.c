#include "tests/support/shell.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "tests/support/watchdog.h"

static char scratch[PATH_MAX];
static ARRAY(void *) kept; /* results stay reachable, so that leak checks are about the product */

static void *keep(void *memory)
{
    cr_assert(memory && ARRAY_PUSH(kept, memory));
    return memory;
}

static int spawn(char *const argv[], const posix_spawn_file_actions_t *actions)
{
    pid_t pid;
    int status = 0;
    if (posix_spawnp(&pid, argv[0], actions, NULL, argv, environ))
        return -1;
    /* The test adopts orphans, and a command may be waiting for one to be gone. */
    for (pid_t ended = 0; ended != pid;)
        if ((ended = wait(&status)) < 0)
            return -1;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

static void scratch_remove(void)
{
    spawn((char *[]){"rm", "-rf", scratch, NULL}, NULL);
}

void scratch_enter(void)
{
    if (*scratch)
        return;
    cr_assert(getenv("NANOLAP_BUILD"), "run the tests with 'make check'");
    snprintf(scratch, sizeof(scratch), "%s/nanolap-test-XXXXXX", P_tmpdir);
    cr_assert(mkdtemp(scratch) && chdir(scratch) == 0);
    watchdog_at_end(scratch_remove);
    char *path;
    cr_assert(asprintf(&path, "%s:%s", getenv("NANOLAP_BUILD"), getenv("PATH")) > 0);
    setenv("PATH", keep(path), 1);
    unsetenv("BXFI_MAP"); /* Criterion's own, for its workers */
}

static const char *read_file(const char *path)
{
    FILE *file = fopen(path, "r");
    struct stat status;
    cr_assert(file && fstat(fileno(file), &status) == 0);
    char *text = keep(calloc(1, (size_t)status.st_size + 1));
    cr_assert_eq(fread(text, 1, (size_t)status.st_size, file), (size_t)status.st_size);
    fclose(file);
    unlink(path);
    return text;
}

static struct result run(const char *format, va_list values, bool must_pass)
{
    scratch_enter();
    char *line;
    cr_assert(vasprintf(&line, format, values) >= 0);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, 1, ".out", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_addopen(&actions, 2, ".err", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    watchdog_doing(line);
    struct result result = {
        .status = spawn((char *[]){"bash", "-o", "pipefail", "-c", keep(line), NULL}, &actions)};
    watchdog_doing(NULL);
    posix_spawn_file_actions_destroy(&actions);
    result.out = read_file(".out");
    result.err = read_file(".err");
    cr_assert(!must_pass || result.status == 0, "%s\nexited with %d:\n%.4000s%.4000s", line,
              result.status, result.out, result.err);
    return result;
}

#define RUN(must_pass)                                           \
    va_list values;                                              \
    va_start(values, format);                                    \
    const struct result result = run(format, values, must_pass); \
    va_end(values)

struct result sh(const char *format, ...)
{
    RUN(false);
    return result;
}

const char *sh_ok(const char *format, ...)
{
    RUN(true);
    return result.out;
}

json_t *sh_json(const char *format, ...)
{
    RUN(true);
    json_error_t error;
    json_t *root = json_loads(result.out, 0, &error);
    cr_assert(root, "not JSON (%s):\n%.4000s", error.text, result.out);
    return keep(root);
}

void build_program(const char *name, const char *flags)
{
    sh_ok("source=$(ls \"$NANOLAP_SOURCE\"/tests/programs/%s.c*); "
          "case $source in *.cpp) cc=c++;; *) cc=cc;; esac; "
          "$cc -O2 -D_GNU_SOURCE -pthread -I \"$NANOLAP_SOURCE/probes\" \"$source\" -o %s %s",
          name, name, flags);
}

void write_file(const char *path, const char *text)
{
    scratch_enter();
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

void need_data(void)
{
    const char *data = getenv("NANOLAP_DATA");
    if (!data || !*data)
        cr_skip_test("no outside data: give its folder as DATA=");
}

void need_plain_build(void)
{
    const char *sanitizers = getenv("NANOLAP_SANITIZE");
    if (sanitizers && *sanitizers)
        cr_skip_test("the library is built with a sanitizer");
}

void need_program(const char *name)
{
    if (sh("command -v %s", name).status != 0)
        cr_skip_test("%s is not installed", name);
}

json_t *json_at(json_t *root, const char *path)
{
    while (root && *path) {
        const size_t length = strcspn(path, ".");
        root = json_is_array(root) ? json_array_get(root, strtoul(path, NULL, 10))
                                   : json_object_getn(root, path, length);
        path += length + (path[length] == '.');
    }
    return root;
}

double number_at(json_t *root, const char *path)
{
    const json_t *value = json_at(root, path);
    cr_assert(json_is_number(value), "no number at %s", path);
    return json_number_value(value);
}
