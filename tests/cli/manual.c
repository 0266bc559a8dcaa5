/* The man pages, completion, and the check of includes. */
#include "tests/support/shell.h"

Test(manual, a_man_page_has_every_option_of_the_help)
{
    const char *options = "grep -oE '^ +(-., )?--[a-z-]+' | grep -oE -- '--.*'";
    sh_ok("for name in $(nanolap help --names); do nanolap help --man | grep -qF \"nanolap\\-$name "
          "\" && "
          "diff <(nanolap $name --help | sed -n '/^Options:/,/^$/p' | cut -c -30 | %s) "
          "<(nanolap help --man $name | sed -n '/^.TP/{n; s/\\\\f.//g; s/\\\\//g; s/^/ /p}' | %s) "
          "|| exit; done",
          options, options);
    cr_assert_eq(sh("nanolap help --man recrod").status, 2);
}

static const char *complete(const char *words)
{
    return sh_ok("source <(nanolap help --completion); COMP_WORDS=(nanolap %s); "
                 "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _nanolap nanolap \"${COMP_WORDS[-1]}\"; "
                 "echo -n \"${COMPREPLY[*]}\"",
                 words);
}

Test(manual, bash_completes_commands_options_and_values)
{
    cr_assert_str_eq(complete("reco"), "record recover");
    cr_assert_str_eq(complete("help wh"), "why");
    cr_assert_str_eq(complete("record --coll"), "--collector-cpu");
    cr_assert_str_eq(complete("record --clock ''"), "cpu kernel");
    cr_assert_str_eq(complete("record --clock = k"), "kernel");
    cr_assert_str_eq(complete("export -f per"), "perfetto");
    assert_contains(complete("enable -p ''"), "1 ");
    assert_contains(complete("record -- nanol"), "nanolap");
    cr_assert_str_eq(complete("record -- ./app --coll"), "", "those are the program's options");
    cr_assert_str_eq(complete("report ''"), "", "so bash offers files");
}

Test(manual, includes_against_the_order_are_found)
{
    sh_ok("mkdir -p probes runtime collector/{trace,cli} && "
          "echo '#include \"trace/a.h\"' > collector/cli/a.c && "
          "\"$NANOLAP_SOURCE/scripts/check-includes\" .");
    write_file("collector/trace/b.c",
               "#include <stdio.h>\n#include \"cli/a.h\"\n#include \"../cli/a.h\"\n");
    const struct result result = sh("\"$NANOLAP_SOURCE/scripts/check-includes\" .");
    cr_assert_eq(result.status, 1);
    assert_contains(result.err, "b.c:2: trace/ may not include cli/");
    assert_contains(result.err, "b.c:3:");
}
