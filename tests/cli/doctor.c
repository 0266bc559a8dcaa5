/* Made-up machines, and then this one. */
#include "report/doctor/doctor.h"

#include <errno.h>

#include "tests/support/shell.h"

#define CLOCKS "sys/devices/system/clocksource/clocksource0/"
#define CPUS "sys/devices/system/cpu/"

static struct trials trials;

static void make_sound_machine(void)
{
    trials =
        (struct trials){.clock_kept_pace = true, .resolution_ns = 0.8, .runtime_path = "/lib/x"};
    sh_ok("mkdir -p proc/sys/kernel " CLOCKS " " CPUS "cpu{0,1,10}/cpufreq " CPUS "cpuidle;"
          "for cpu in 0 1 10; do echo performance > " CPUS
          "cpu$cpu/cpufreq/scaling_governor; done");
    write_file("proc/cpuinfo", "processor\t: 0\nflags\t\t: fpu tsc constant_tsc nonstop_tsc\n");
    write_file("proc/sys/kernel/perf_event_paranoid", "2\n");
    write_file(CLOCKS "available_clocksource", "kvm-clock tsc acpi_pm \n");
    write_file(CLOCKS "current_clocksource", "kvm-clock\n");
    write_file(CPUS "isolated", "1,10\n");
    write_file(CPUS "nohz_full", "1,10\n");
}

TestSuite(doctor, .init = make_sound_machine);

/* `part` is in its finding or its remedy, and every other check is ok. */
static void expect_only(const char *check, enum health health, const char *part)
{
    struct diagnosis diagnoses[CHECK_COUNT];
    doctor_examine(".", &trials, diagnoses);
    int matches = 0;
    for (const struct diagnosis *each = diagnoses; each < diagnoses + CHECK_COUNT; each++) {
        const bool is_it = strcmp(each->check, check) == 0;
        cr_assert_eq(each->health, is_it ? health : HEALTH_OK, "%s", each->finding);
        cr_assert_eq(each->remedy == NULL, each->health == HEALTH_OK);
        matches +=
            is_it && (strstr(each->finding, part) || (each->remedy && strstr(each->remedy, part)));
    }
    cr_assert_eq(matches, 1, "%s does not say '%s'", check, part);
}

Test(doctor, a_clock_that_may_vary_stop_or_jump_gets_a_warning)
{
    write_file("proc/cpuinfo", "processor\t: 0\nflags\t\t: tsc nonstop_tsc\n");
    expect_only("stability", HEALTH_WARNING, "frequency");
    write_file("proc/cpuinfo", "processor\t: 0\nflags\t\t: constant_tsc nonstop_tsc_s3 aes\n");
    expect_only("stability", HEALTH_WARNING, "may stop");
    write_file("proc/cpuinfo", "processor\t: 0\nFeatures\t: fp asimd\n");
    expect_only("stability", HEALTH_OK, "constant");
    trials.clock_kept_pace = false;
    expect_only("stability", HEALTH_WARNING, "--clock kernel");
}

Test(doctor, a_coarse_or_distrusted_clock_is_named)
{
    trials.resolution_ns = 1000;
    expect_only("clock", HEALTH_ADVICE, "steps of 1.00 us");
#ifdef __x86_64__
    write_file(CLOCKS "available_clocksource", "hpet acpi_pm \n");
    write_file(CLOCKS "current_clocksource", "hpet\n");
    expect_only("clock", HEALTH_WARNING, "(hpet)");
#endif
}

Test(doctor, either_way_of_patching_is_enough)
{
    trials.mprotect = -EPERM;
    expect_only("patching", HEALTH_OK, "/proc/self/mem only");
    trials.proc_mem = -EACCES;
    expect_only("patching", HEALTH_PROBLEM, "-DNANOLAP_NO_PATCH");
    trials.mprotect = 0;
    expect_only("patching", HEALTH_OK, "mprotect only");
}

Test(doctor, each_refusal_of_perf_has_its_own_remedy)
{
    expect_only("perf", HEALTH_OK, "perf_event_paranoid is 2");
    trials.os_events = -EACCES;
    expect_only("perf", HEALTH_WARNING, "sysctl kernel.perf_event_paranoid=2");
    trials.os_events = -EPERM;
    expect_only("perf", HEALTH_WARNING, "container");
    trials.os_events = 0;
    trials.counters = -ENODEV;
    expect_only("counters", HEALTH_ADVICE, "virtual PMU");
}

Test(doctor, isolation_needs_both_lists)
{
    expect_only("isolation", HEALTH_OK, "isolated: 1,10");
    write_file(CPUS "nohz_full", "          (null)\n");
    expect_only("isolation", HEALTH_ADVICE, "timer");
    write_file(CPUS "isolated", "\n");
    expect_only("isolation", HEALTH_ADVICE, "isolcpus=");
}

Test(doctor, one_slow_governor_is_found_among_many)
{
    write_file(CPUS "cpu10/cpufreq/scaling_governor", "powersave\n");
    expect_only("governor", HEALTH_ADVICE, "powersave on 1 of 3");
}

Test(doctor, what_cannot_be_read_is_unknown)
{
    sh_ok("rm -r proc sys");
    struct diagnosis diagnoses[CHECK_COUNT];
    doctor_examine(".", &trials, diagnoses);
    for (const struct diagnosis *each = diagnoses; each < diagnoses + CHECK_COUNT; each++)
        cr_assert_eq(each->health == HEALTH_UNKNOWN,
                     strstr("stability isolation governor", each->check) != NULL);
}

Test(doctor, the_command_fails_only_if_it_could_not_record)
{
    json_t *checks = json_at(sh_json("nanolap doctor --json"), "checks");
    cr_assert_eq(json_array_size(checks), CHECK_COUNT);
    assert_contains(json_string_value(json_at(checks, "0.finding")), "/libnanolap.so");
    const struct result alone =
        sh("mkdir bin && cp \"$NANOLAP_BUILD/nanolap\" bin && bin/nanolap doctor");
    cr_assert_eq(alone.status, 1);
    assert_contains(alone.out, "runtime: problem\n  cannot find libnanolap.so");
    cr_assert_eq(sh("nanolap doctor app").status, 2);
}
