/* nanolap.h with the system's compilers. tests/toolchains/ has the others, and more flags. */
#include "tests/support/hits.h"
#include "tests/support/shell.h"

#define COMPILE "-I \"$NANOLAP_SOURCE/probes\" -include nanolap.h"

/* A sanitized runtime cannot be preloaded into a program that is not. */
static void need_plain_runtime(void)
{
    const char *sanitizers = getenv("NANOLAP_SANITIZE");
    if (sanitizers && *sanitizers)
        cr_skip_test("the runtime is sanitized");
}

Test(header, every_macro_records_its_arguments_on_either_path, .init = need_plain_runtime)
{
    header_check("cc", "-std=c11 -O2", "");
    hits_check("nanolap record --fence -- ./app");
    hits_check("nanolap record --clock kernel -- ./app");
}

Test(header, probes_work_throughout_cxx, .init = need_plain_runtime)
{
    header_check("c++", "-std=c++20 -O1", "");
}

Test(header, flags_can_stand_in_for_patching, .init = need_plain_runtime)
{
    header_check("cc", "-DNANOLAP_NO_PATCH", "");
}

Test(header, a_program_at_a_fixed_address_is_recorded, .init = need_plain_runtime)
{
    header_check("cc", "-fno-pie -no-pie", "");
}

Test(header, a_library_may_start_before_the_runtime, .init = need_plain_runtime)
{
    header_build_shared("cc", "");
    hits_check("nanolap record -- ./app");
}

Test(header, there_is_one_probe_for_each_macro_however_often_it_is_inlined)
{
    header_build("cc", "-O1", "");
    json_t *probes = sh_json("nanolap probes --json app");
    const char *macros = sh_ok("cat \"$NANOLAP_SOURCE\"/tests/programs/header/macros* | "
                               "grep -o 'NANOLAP_[A-Z_2]*(' | wc -l");
    cr_assert_eq(json_array_size(probes), strtoul(macros, NULL, 10));
}

Test(header, disabled_probes_leave_nothing_but_their_side_effects)
{
    header_build("cc", "-DNANOLAP_DISABLE", "");
    sh_ok("./app && nm app > symbols && readelf -SW app >> symbols && ! grep nanolap symbols");
}

Test(header, floating_point_values_do_not_compile)
{
    const char *const uses[] = {"DATA(x, 1.5)", "DATA2(x, 1, 1.5f)", "SUSPEND(x, 1.5L)"};
    for (size_t i = 0; i < 2 * sizeof(uses) / sizeof(*uses); i++) {
        const struct result result =
            sh("echo 'void f(void) { NANOLAP_%s; }' | cc -fsyntax-only " COMPILE " %s -x %s -",
               uses[i / 2], i < 4 ? "" : "-DNANOLAP_DISABLE", i % 2 ? "c++" : "c");
        cr_assert_neq(result.status, 0);
        assert_contains(result.err, "not floating-point");
    }
}

Test(header, a_jump_past_the_start_of_a_region_does_not_compile)
{
    const char *const bodies[] = {"if (n) goto out; NANOLAP_SCOPE(x); out:;",
                                  "switch (n) { case 0:; NANOLAP_SCOPE(x); break; default:; }"};
    for (size_t i = 0; i < sizeof(bodies) / sizeof(*bodies); i++)
        assert_contains(sh("echo 'void f(int n) { %s }' | cc -fsyntax-only " COMPILE
                           " -x c - 2>&1 && : >made",
                           bodies[i])
                            .out,
                        "jump");
    sh_ok("test ! -e made");
}

Test(header, a_site_is_one_instruction)
{
    write_file("site.c", "void bare(void) { }\nvoid probed(void) { NANOLAP_PROBE(x); }\n"
                         "void valued(long v) { NANOLAP_DATA2(y, v, v); }\n");
    char *sizes = (char *)sh_ok("cc -O2 -c " COMPILE " site.c && nm -S site.o | "
                                "awk '$3 == \"T\" { print $2 }'");
    const long bare = strtol(sizes, &sizes, 16);
#ifdef __x86_64__
    const long site = 5;
#else
    const long site = 4;
#endif
    cr_assert_eq(strtol(sizes, &sizes, 16), bare + site);
    cr_assert_eq(strtol(sizes, &sizes, 16), bare + site);
}
