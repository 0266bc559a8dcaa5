#include <errno.h>
#include <glob.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/units.h"
#include "report/doctor/doctor.h"
#include "session/timebase.h"

#define CLOCK_FOLDER "%s/sys/devices/system/clocksource/clocksource0/"
#define CPU_FOLDER "%s/sys/devices/system/cpu/"

enum { COARSE_NS = 100 };

__attribute__((format(printf, 3, 4))) static struct diagnosis
found(enum health health, const char *remedy, const char *format, ...)
{
    struct diagnosis diagnosis = {.health = health, .remedy = remedy};
    va_list values;
    va_start(values, format);
    vsnprintf(diagnosis.finding, sizeof(diagnosis.finding), format, values);
    va_end(values);
    return diagnosis;
}

static bool has_word(const char *text, const char *word)
{
    const size_t length = strlen(word);
    for (const char *at = text; (at = strstr(at, word)); at++)
        if ((at == text || at[-1] == ' ') && strchr(" \n", at[length]))
            return true;
    return false;
}

static struct diagnosis check_runtime(const char *root, const struct trials *trials)
{
    (void)root;
    if (trials->runtime < 0)
        return found(HEALTH_PROBLEM,
                     "Run nanolap from its build folder, or install it with 'make install': a copy "
                     "of the command alone can only read traces and use -p.",
                     "%s", trials->runtime_error.text);
    return found(HEALTH_OK, NULL, "%s", trials->runtime_path);
}

static struct diagnosis check_patching(const char *root, const struct trials *trials)
{
    (void)root;
    if (trials->proc_mem < 0 && trials->mprotect < 0)
        return found(
            HEALTH_PROBLEM,
            "Build the program with -DNANOLAP_NO_PATCH, or lift the policy: "
            "MemoryDenyWriteExecute, SELinux's execmod, or a seccomp filter.",
            "code may be changed neither through /proc/self/mem (%s) nor with mprotect (%s)",
            strerror(-trials->proc_mem), strerror(-trials->mprotect));
    return found(HEALTH_OK, NULL, "allowed here, %s; a service may have a stricter policy",
                 trials->proc_mem < 0   ? "with mprotect only"
                 : trials->mprotect < 0 ? "through /proc/self/mem only"
                                        : "in both ways");
}

static enum clock_source clock_under(const char *root)
{
    char sources[256];
    system_read(sources, sizeof(sources), CLOCK_FOLDER "available_clocksource", root);
    return timebase_choose(sources);
}

static struct diagnosis check_clock(const char *root, const struct trials *trials)
{
    const enum clock_source source = clock_under(root);
    char current[64];
    system_read(current, sizeof(current), CLOCK_FOLDER "current_clocksource", root);
    if (source == CLOCK_SOURCE_KERNEL)
        return found(
            HEALTH_WARNING,
            "See why with 'dmesg | grep -i tsc'. In a VM, have the hypervisor offer an "
            "invariant TSC. If you know it to be sound, record with --clock cpu.",
            "the kernel distrusts the TSC, so probes read its own clock (%s), which is slower",
            *current ? current : "unknown");
    const bool is_coarse = trials->resolution_ns > COARSE_NS;
    return found(is_coarse ? HEALTH_ADVICE : HEALTH_OK,
                 is_coarse ? "Judge segments of only a few steps by their mean, not by percentiles."
                           : NULL,
                 "probes read %s, which moves in steps of %s", timebase_name(source),
                 units_duration(trials->resolution_ns).text);
}

static struct diagnosis check_stability(const char *root, const struct trials *trials)
{
    static const char remedy[] =
        "Record with --clock kernel. In a VM, have the hypervisor offer an "
        "invariant TSC (with QEMU, -cpu host,+invtsc).";
    if (clock_under(root) == CLOCK_SOURCE_KERNEL)
        return found(HEALTH_OK, NULL, "the kernel's clock is steady");
    if (!trials->clock_kept_pace)
        return found(HEALTH_WARNING, remedy,
                     "the CPU's clock jumped against the kernel's just now");
    char about[16384];
    if (!system_read(about, sizeof(about), "%s/proc/cpuinfo", root))
        return found(HEALTH_UNKNOWN, "Mount /proc.", "/proc/cpuinfo cannot be read");
    const char *flags = strstr(about, "\nflags"); /* only x86 has them, and a clock that may vary */
    if (flags && !has_word(flags, "constant_tsc"))
        return found(HEALTH_WARNING, remedy, "the TSC's rate may follow the CPU's frequency");
    if (flags && !has_word(flags, "nonstop_tsc"))
        return found(HEALTH_WARNING, remedy, "the TSC may stop while a core sleeps");
    return found(HEALTH_OK, NULL, "its rate is constant, and it kept pace with the kernel's clock");
}

static struct diagnosis check_perf(const char *root, const struct trials *trials)
{
    char level[16];
    system_read(level, sizeof(level), "%s/proc/sys/kernel/perf_event_paranoid", root);
    if (trials->os_events < 0)
        return found(HEALTH_WARNING,
                     trials->os_events == -ENOBUFS
                         ? "Raise 'ulimit -l' or kernel.perf_event_mlock_kb."
                     : trials->os_events == -EACCES
                         ? "Run 'sysctl kernel.perf_event_paranoid=2', or grant CAP_PERFMON."
                         : "Allow perf_event_open; in a container, add CAP_PERFMON.",
                     "switches and page faults cannot be recorded, so 'why' cannot name them: %s",
                     trials->os_events_error.text);
    return found(HEALTH_OK, NULL,
                 "switches and page faults can be recorded (perf_event_paranoid is %s)",
                 *level ? level : "unknown");
}

static struct diagnosis check_counters(const char *root, const struct trials *trials)
{
    (void)root;
    if (trials->counters == 0)
        return found(HEALTH_OK, NULL, "hardware counters can be read");
    return found(HEALTH_ADVICE,
                 trials->counters == -ENODEV
                     ? "For cycles and topdown, use bare metal or a VM with a virtual PMU."
                     : "Only hardware events in -c need this; 'nanolap events' lists the others.",
                 "%s", trials->counters_error.text);
}

static struct diagnosis check_isolation(const char *root, const struct trials *trials)
{
    (void)trials;
    char isolated[256], tickless[256];
    if (!system_read(isolated, sizeof(isolated), CPU_FOLDER "isolated", root))
        return found(HEALTH_UNKNOWN, "Mount /sys.", "the list of isolated cores cannot be read");
    system_read(tickless, sizeof(tickless), CPU_FOLDER "nohz_full", root);
    if (!*isolated)
        return found(HEALTH_ADVICE,
                     "For a quieter tail, boot with isolcpus=LIST nohz_full=LIST, and pin the "
                     "program's busy threads there.",
                     "the kernel isolates no core, so other work can preempt the program");
    if (!strpbrk(tickless, "0123456789")) /* it may be "(null)" */
        return found(HEALTH_ADVICE, "Boot with nohz_full= for the same cores.",
                     "isolated: %s, but the timer still interrupts there", isolated);
    return found(HEALTH_OK, NULL, "isolated: %s; tickless: %s; our threads keep off them", isolated,
                 tickless);
}

static struct diagnosis check_governor(const char *root, const struct trials *trials)
{
    (void)trials;
    char pattern[PATH_MAX], governor[32], slow[32] = "";
    snprintf(pattern, sizeof(pattern), CPU_FOLDER "cpu[0-9]*/cpufreq/scaling_governor", root);
    glob_t paths = {0};
    size_t known = 0, varying = 0;
    glob(pattern, 0, NULL, &paths);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        if (!system_read(governor, sizeof(governor), "%s", paths.gl_pathv[i]))
            continue; /* it is offline */
        known++;
        if (strcmp(governor, "performance") != 0 && !varying++)
            memcpy(slow, governor, sizeof(slow));
    }
    globfree(&paths);
    if (!known)
        return found(HEALTH_UNKNOWN,
                     "Choose the performance profile in the firmware, or on the VM's host.",
                     "the kernel does not control the CPU's frequency, as is usual in a VM");
    if (varying)
        return found(HEALTH_ADVICE, "Run 'cpupower frequency-set -g performance'.",
                     "%s on %zu of %zu CPUs, so times vary with the frequency", slow, varying,
                     known);
    return found(HEALTH_OK, NULL, "performance on every CPU");
}

static const struct {
    const char *name;
    struct diagnosis (*run)(const char *root, const struct trials *trials);
} checks[CHECK_COUNT] = {
    {"runtime", check_runtime},     {"patching", check_patching}, {"clock", check_clock},
    {"stability", check_stability}, {"perf", check_perf},         {"counters", check_counters},
    {"isolation", check_isolation}, {"governor", check_governor},
};

void doctor_examine(const char *root, const struct trials *trials,
                    struct diagnosis diagnoses[CHECK_COUNT])
{
    for (size_t i = 0; i < CHECK_COUNT; i++) {
        diagnoses[i] = checks[i].run(root, trials);
        diagnoses[i].check = checks[i].name;
    }
}
