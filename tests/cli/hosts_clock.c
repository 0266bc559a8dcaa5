/* Which clock a recording reads. tests/unit/collector_clock.c has wraps and jumps. */
#include "tests/support/host.h"

static void build_steps(void)
{
    build_program("host_steps", "");
}

TestSuite(hosts_clock, .init = build_steps);

static const char *clock_of(struct recorded recorded)
{
    return json_string_value(json_at(recorded.report, "recordings.0.info.clock"));
}

Test(hosts_clock, each_clock_is_named_and_measures_a_sleep_in_nanoseconds)
{
    const char *options[] = {"--clock kernel", "--clock cpu", "--clock cpu --fence"};
    for (size_t i = 0; i < sizeof(options) / sizeof(*options); i++) {
        const struct recorded recorded = host_record(options[i], "./host_steps begin sleep=20 end");
        const double ns = number_at(recorded.report, "total.ns.max");
        cr_assert(ns > 19e6 && ns < number_at(recorded.report, "recordings.0.duration_ns"));
        cr_assert_eq(strcmp(clock_of(recorded), "monotonic_raw") == 0, i == 0);
        cr_assert_eq(strstr(clock_of(recorded), "fenced") != NULL, i == 2);
    }
}

#ifdef __x86_64__
Test(hosts_clock, a_tsc_that_the_kernel_distrusts_is_not_used)
{
    write_file("sources", "hpet acpi_pm \n");
    write_file("distrust", "mount --bind sources /sys/devices/system/clocksource/clocksource0/"
                           "available_clocksource && exec \"$@\"");
    need_ability("unshare -rm sh distrust true");
    cr_assert_str_eq(
        clock_of(host_record_under("unshare -rm sh distrust", "", "./host_steps work=9")),
        "monotonic_raw");
}
#endif

Test(hosts_clock, a_thread_that_moves_between_cores_has_whole_transactions)
{
    cr_assert_eq(number_at(host_record_whole("./host_steps migrate=40").report, "transactions"),
                 40);
}
