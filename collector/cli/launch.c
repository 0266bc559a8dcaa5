#include "cli/launch.h"

#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/must.h"
#include "formats/elf_probes.h"
#include "report/term.h"
#include "runtime/pool.h"

/* Where the libraries are, from the command's own folder: in a build, through the link that
 * `make install` leaves if LIBDIR is not the usual one, and in that. */
static const char *const library_folders[] = {".", "../lib/nanolap", "../lib"};

static const char *const ways_to_more_code[] = {"dlopen",
                                                "dlmopen",
                                                "execve",
                                                "execv",
                                                "execvp",
                                                "execvpe",
                                                "execl",
                                                "execlp",
                                                "execle",
                                                "fexecve",
                                                "execveat",
                                                "system",
                                                "popen",
                                                "posix_spawn",
                                                "posix_spawnp",
                                                "syscall",
                                                "__cyg_profile_func_enter"};

static int runnable(const char *path)
{
    struct stat about;
    if (stat(path, &about) != 0 || access(path, X_OK) != 0)
        return errno;
    return S_ISDIR(about.st_mode) ? EISDIR : 0;
}

static int find(const char *command, char path[PATH_MAX])
{
    snprintf(path, PATH_MAX, "%s", command);
    if (strchr(command, '/'))
        return runnable(path);
    const char *folders = getenv("PATH");
    for (const char *at = folders ? folders : "/bin:/usr/bin", *end;; at = end + 1) {
        end = strchrnul(at, ':');
        snprintf(path, PATH_MAX, "%.*s%s/%s", (int)(end - at), at, at == end ? "." : "", command);
        if (!runnable(path))
            return 0;
        if (!*end)
            return ENOENT;
    }
}

static const char *why_not_run(const char *command, int code)
{
    char path[PATH_MAX];
    if (code == ENOENT && !find(command, path))
        return "its interpreter is missing. If it is a script, look at its first line, and at how "
               "that ends.";
    if (code != ENOENT || strchr(command, '/'))
        return strerror(code);
    return runnable(command) ? "there is no such command"
                             : "there is no such command. It is in this folder: put ./ before it.";
}

int launch_failed(const char *command, int code, struct error *error)
{
    return error_set(error, code, "cannot run %s: %s", term_text(command, TERM_COLUMNS).text,
                     why_not_run(command, code));
}

/* The loader ignores the environment of a program that gains privileges. */
static bool gains_privileges(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 &&
           ((about.st_mode & S_ISUID && about.st_uid != getuid()) ||
            (about.st_mode & S_ISGID && about.st_gid != getgid()) ||
            (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0));
}

static void examine_allocator(struct launch *launch, const struct elf_program *program)
{
    static const char *const allocators[] = {"libjemalloc", "libtcmalloc", "libmimalloc"};
    const struct elf_image *own = &program->modules.items[0].image;
    const bool uses_new = elf_image_imports(own, "_Znwm");
    launch->is_static = elf_program_is_static(program);
    launch->has_jemalloc = launch->is_static && memmem(own->bytes, own->size, "<jemalloc>", 10);
    ARRAY_EACH (module, program->modules) {
        for (size_t i = 0; i < COUNT_OF(allocators); i++) {
            const bool is_it = module->image.soname && strstr(module->image.soname, allocators[i]);
            launch->has_jemalloc |= is_it && i == 0;
            launch->new_avoids_malloc |= is_it && uses_new;
        }
    }
}

static int examine(struct launch *launch, const struct elf_program *program, struct error *error)
{
    const bool is_static = elf_program_is_static(program);
    examine_allocator(launch, program);
    launch->is_whole = !is_static && !program->missing.texts.count;
    for (size_t i = 0; i < COUNT_OF(ways_to_more_code); i++)
        launch->is_whole &= !elf_program_imports(program, ways_to_more_code[i]);
    if (elf_program_probes(program, &launch->probes, error) < 0 || !launch->probes.probes.count)
        return 0;
    if (is_static && !elf_image_has_runtime(&program->modules.items[0].image))
        return error_set(error, ENOEXEC,
                         "%s is statically linked, so the runtime cannot be preloaded. Link it "
                         "with libnanolap.a -lm, after -Wl,-u,nanolap_listen for gold or lld.",
                         launch->path);
    if (gains_privileges(launch->path))
        return error_set(error, EPERM,
                         "%s is setuid or setgid, or has capabilities, so the runtime cannot be "
                         "preloaded. Run this as its owner; or link it with -lnanolap, call "
                         "nanolap_listen(), and use 'record -p'.",
                         launch->path);
    return 0;
}

int launch_inspect(struct launch *launch, const char *command, struct error *error)
{
    *launch = (struct launch){0};
    const int code = find(command, launch->path);
    if (code)
        return launch_failed(command, code, error);
    struct elf_program program;
    if (elf_program_open(&program, launch->path, true, error) < 0)
        return 0;
    const int status = examine(launch, &program, error);
    elf_program_close(&program);
    return status;
}

/* A wrapper's arguments usually name the program that it runs. */
int launch_explain_silence(const struct launch *launch, char *const *argv, struct error *error)
{
    enum { WORDS_MAX = 32 };
    for (size_t i = 1; !launch->is_whole && i < WORDS_MAX && argv[i]; i++) {
        struct launch inner;
        const int status = launch_inspect(&inner, argv[i], error);
        const bool has_probes = inner.probes.probes.count;
        launch_free(&inner);
        if (has_probes && status < 0)
            return status;
        if (has_probes)
            return error_set(error, ENOENT,
                             "%s has probes, but the recording did not reach it. A wrapper must "
                             "keep LD_PRELOAD and " POOL_VARIABLE ", which 'env -i' and sudo do "
                             "not: put 'nanolap record' after the wrapper.",
                             inner.path);
    }
    if (launch->probes.probes.count)
        return error_set(error, ENOENT, "%s has probes, but the recording ended before it started",
                         argv[0]);
    return error_set(error, ENOENT,
                     "found no probes in %s%s. Is it built with <nanolap.h>, and without "
                     "-DNANOLAP_DISABLE?%s",
                     argv[0], launch->is_whole ? "" : " or anything that it ran",
                     launch->is_whole ? ""
                                      : " A wrapper must keep LD_PRELOAD and " POOL_VARIABLE
                                        ", and a static program needs libnanolap.a. "
                                        "-finstrument-functions needs dynamic linking.");
}

void launch_free(struct launch *launch)
{
    probe_list_free(&launch->probes);
}

/* Ours goes last, so that what the user has there keeps its meaning. */
static void append_variable(const char *name, const char *value)
{
    const char *before = getenv(name);
    char *joined;
    MUST(asprintf(&joined, "%s%s%s", before ? before : "", before && *before ? ":" : "", value) >=
         0);
    MUST(setenv(name, joined, true) == 0);
    free(joined);
}

int launch_find_library(const char *library, char path[PATH_MAX], struct error *error)
{
    char self[PATH_MAX] = "", guess[2 * PATH_MAX], folder[PATH_MAX];
    const char *home = readlink("/proc/self/exe", self, sizeof(self) - 1) > 0 ? dirname(self) : ".";
    for (size_t i = 0; i < COUNT_OF(library_folders); i++) {
        snprintf(guess, sizeof(guess), "%s/%s", home, library_folders[i]);
        if (realpath(guess, folder) &&
            snprintf(path, PATH_MAX, "%s/%s", folder, library) < PATH_MAX &&
            access(path, R_OK) == 0)
            return 0;
    }
    return error_set(error, ENOENT, "cannot find %s beside %s/nanolap, or in ../lib from there",
                     library, home);
}

int launch_preload(const char *library, struct error *error)
{
    char path[PATH_MAX];
    const int status = launch_find_library(library, path, error);
    if (status < 0)
        return status;
    if (strchr(path, ':'))
        return error_set(error, EINVAL,
                         "cannot preload %s: the loader takes ':' for a separator. Put nanolap in "
                         "a folder with none in its path.",
                         path);
    const bool has_space = strchr(path, ' '); /* which LD_PRELOAD takes for a separator */
    append_variable("LD_PRELOAD", has_space ? library : path);
    if (has_space)
        append_variable("LD_LIBRARY_PATH", dirname(path));
    return 0;
}

int launch_preload_runtime(const struct launch *launch, struct error *error)
{
    /* ASan refuses to start behind another library, in case that one replaces malloc. */
    append_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
    /* TSan kills a forked child that starts a thread, as one that listens does. */
    append_variable("TSAN_OPTIONS", "die_after_fork=0");
    const int status = launch_preload(RUNTIME_LIBRARY, error);
    return status < 0 || launch->is_whole ? status
                                          : launch_preload("libnanolap-functions.so", error);
}

int launch_exec(const struct launch *launch, char *const *argv)
{
    execvp(launch->path, argv);
    return -errno;
}
