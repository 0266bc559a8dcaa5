/* The README and docs/ against the product. */
#include "tests/support/shell.h"

#define TOOL(name) "\"$NANOLAP_SOURCE/tests/docs/" name "\" "
#define IN_SOURCE "cd \"$NANOLAP_SOURCE\" && "

Test(docs, the_examples_run)
{
    const char *not_run = sh_ok("for page in \"$NANOLAP_SOURCE\"/{README.md,docs/*.md}; do "
                                "(cd $(mktemp -d -p .) && %s \"$page\" 2> ../log) || "
                                "{ tail -20 log >&2; exit 1; }; done",
                                TOOL("run-examples"));
    cr_log_info("%s", not_run);
}

Test(docs, links_resolve_and_every_page_is_listed)
{
    cr_assert_str_eq(sh_ok(IN_SOURCE "tests/docs/check-links"), "");
}

Test(docs, commands_and_options_exist)
{
    cr_assert_str_eq(sh_ok(IN_SOURCE "tests/docs/check-options README.md docs/*.md"), "");
}

Test(docs, mistakes_are_found)
{
    sh_ok("mkdir docs empty && echo '# A `title`' > docs/a.md");
    write_file("README.md", "[a](docs/a.md#a-title) [b](docs/a.md#b) [c](c.md) `why --fence`\n"
                            "`--nothing` `nanolap tell`\n```sh\nnanolap doctor -z # needs luck\n"
                            "nanolap txns a.lap --where 'has(nothing)'\ntrue\n```\n");
    cr_assert_str_eq(sh_ok(TOOL("check-links")), "README.md: no heading docs/a.md#b\n"
                                                 "README.md: no file c.md\n"
                                                 "README.md: no row for docs/a.md\n");
    cr_assert_str_eq(sh_ok(TOOL("check-options") "README.md"),
                     "README.md: doctor has no -z\nREADME.md: why has no --fence\n"
                     "README.md: nanolap has no --nothing\nREADME.md: no command tell\n");
    const struct result result = sh("cd empty && " TOOL("run-examples") "../README.md");
    cr_assert_eq(result.status, 2);
    assert_contains(result.out, "not run: nanolap doctor -z");
}
