/* The runtime and the collector of the other architecture, under qemu-user; this machine's
 * `nanolap` reads what they record. QEMU checks the instructions, but not their memory ordering. */
#include <stdio.h>

#include "tests/support/hits.h"
#include "tests/support/host.h"

#define CC "$CROSS_ARCH-linux-gnu-gcc"
#define CXX "$CROSS_ARCH-linux-gnu-g++"
#define CLANG_FLAGS "--target=$CROSS_ARCH-linux-gnu -fuse-ld=lld "
#define ARCHIVE "\"$CROSS_BUILD/libnanolap.a\" -lm"
#define FORKING " \"$NANOLAP_SOURCE/tests/toolchains/cross/lone_child.c\""
/* It goes before "nanolap record", and takes its place. */
#define EMULATED "sh recorder"

static void write_scripts(void)
{
    write_file("emulate", "exec qemu-$CROSS_ARCH -L /usr/$CROSS_ARCH-linux-gnu "
                          "${NANOLAP_POOL:+-E \"LD_PRELOAD=$CROSS_BUILD/libnanolap.so\"} \"$@\"");
    write_file("recorder", "shift 2; exec sh emulate \"$CROSS_BUILD/recorder\" \"$@\"");
}

TestSuite(cross, .init = write_scripts);

static bool is_aarch64(void)
{
    return sh("test $CROSS_ARCH = aarch64").status == 0;
}

static void check_header(const char *compiler, const char *flags, const char *libraries)
{
    header_build(compiler, flags, libraries);
    sh_ok("sh emulate ./app");
    hits_check(EMULATED " nanolap record -- sh emulate ./app");
    header_check_sites();
}

Test(cross, patched_probes_record_their_arguments_on_either_path)
{
    check_header(CC, "-std=c11 -O2", "");
    hits_check(EMULATED " nanolap record --fence -- sh emulate ./app");
    hits_check(EMULATED " nanolap record --clock kernel -- sh emulate ./app");
}

Test(cross, so_do_those_that_test_a_flag)
{
    check_header(CC, "-O0 -DNANOLAP_NO_PATCH -fno-pie -no-pie", "");
    check_header("clang++", CLANG_FLAGS "-std=c++20 -O2 -DNANOLAP_NO_PATCH", "");
}

Test(cross, so_do_those_of_static_programs)
{
    check_header(CC, "-O2 -static -flto", ARCHIVE);
}

Test(cross, so_do_those_of_cxx_and_of_clang)
{
    check_header(CXX, "-std=c++20 -O2 -ffunction-sections -fuse-ld=gold -Wl,--icf=all", "");
    check_header("clang", CLANG_FLAGS "-O0", "");
    check_header("clang++", CLANG_FLAGS "-O2 -ffunction-sections -Wl,--gc-sections,--icf=all", "");
}

Test(cross, so_do_those_of_shared_libraries_with_guarded_branches)
{
    header_build_shared(CXX, is_aarch64() ? "-O2 -mbranch-protection=standard" : "-fcf-protection");
    hits_check(EMULATED " nanolap record -- sh emulate ./app");
}

/* QEMU 7 ignores MADV_WIPEONFORK, so only a fork that runs its handlers can be followed. */
static void build(const char *compiler, const char *source, const char *flags)
{
    sh_ok("source=%s; %s -O2 -D_GNU_SOURCE -D_Fork=fork -pthread -I \"$NANOLAP_SOURCE/probes\" "
          "\"$NANOLAP_SOURCE/tests/programs/$source\" -o ${source%%.*} %s",
          source, compiler, flags);
}

static struct recorded record(const char *options, const char *command)
{
    char emulated[256];
    snprintf(emulated, sizeof(emulated), "sh emulate %s", command);
    return host_record_under(EMULATED, options, emulated);
}

static struct recorded record_whole(const char *options, const char *command)
{
    const struct recorded recorded = record(options, command);
    cr_assert(!recorded.lost && !number_at(recorded.report, "incomplete"), "%s", command);
    return recorded;
}

Test(cross, threads_are_kept_apart_and_losses_are_counted)
{
    build(CC, "host_threads.c", "");
    cr_assert_eq(number_at(record_whole("", "./host_threads short 300").report, "transactions"),
                 300);
    record_whole("", "./host_threads live 50");
    cr_assert_gt(record("--buffer 256", "./host_threads live 100").lost, 0);
}

Test(cross, probes_in_signal_handlers_are_exact)
{
    build(CC, "host_signals.c", "");
    cr_assert_eq(record("", "./host_signals storm 20000").lost, 0);
    record("--buffer 256 --clock kernel", "./host_signals storm 20000");
}

Test(cross, forks_plugins_and_kills_lose_nothing)
{
    build(CC, "host_steps.c", FORKING);
    build(CC, "host_plugin.c", "-shared -fPIC");
    record_whole("", "./host_steps work=500 fork work=9000 fork work=500");
    cr_assert_eq(host_count_processes(), 4);
    record_whole("", "./host_steps work=1 plugin=5 work=1");
    cr_assert_eq(record_whole("", "./host_steps work=9000 raise=9").run.status, 128 + 9);
}

Test(cross, regions_survive_unwinding)
{
    build(CXX, "host_unwinds.cpp", "");
    record_whole("", "./host_unwinds lifetime");
}

Test(cross, no_register_changes_across_the_slow_path)
{
    const struct {
        const char *cpu, *width;
    } aarch64[] = {{"cortex-a72", "of 128 bits"},
                   {"max,sve-default-vector-length=32", "of 256 bits"},
                   {"max,sve-default-vector-length=64", "of 512 bits"},
                   {0}},
      x86_64[] = {{"Nehalem", "of 128 bits"}, {"max", "vectors"}, {0}},
      *model = is_aarch64() ? aarch64 : x86_64;
    build(CC, "host_registers.c", "-mgeneral-regs-only" FORKING);
    for (char command[128]; model->cpu; model++) {
        snprintf(command, sizeof(command), "-cpu %s ./host_registers", model->cpu);
        assert_contains(record("", command).run.out, model->width);
        assert_contains(record("--clock kernel", command).run.out, model->width);
    }
}

/* QEMU's counter for AArch64 is said to run at 62.5 MHz or 1 GHz, but moves once a microsecond. */
Test(cross, the_report_gives_the_clocks_rate_and_true_resolution)
{
    build(CC, "host_steps.c", "");
    json_t *report = record_whole("", "./host_steps begin sleep=50 end").report;
    const double ns = number_at(report, "total.ns.max");
    cr_assert(ns > 49e6 && ns < number_at(report, "recordings.0.duration_ns"), "%f", ns);
    cr_assert_str_eq(json_string_value(json_at(report, "recordings.0.info.clock")),
                     is_aarch64() ? "cntvct" : "tsc");
    const double resolution_ns = number_at(report, "resolution_ns");
    cr_assert(resolution_ns > (is_aarch64() ? 0.9 : 0) && resolution_ns < 1100, "%f",
              resolution_ns);
}
