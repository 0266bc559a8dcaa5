#include "formats/elf_probes.h"
#include "tests/support/script.h"
#include "tests/support/shell.h"

#define CC "cc -O2 -I \"$NANOLAP_SOURCE/probes\" "

/* Builds ./app, whose `step` is inlined twice. It leaves the file `ran` if it is ever run. */
static void build_app(const char *step, const char *flags)
{
    char source[1024];
    snprintf(source, sizeof(source),
             "#include <nanolap.h>\n#include <stdio.h>\n"
             "static inline __attribute__((always_inline)) void step(void) { %s }\n"
             "int main(void) {\n NANOLAP_TXN_SCOPE(whole);\n step(); step();\n"
             " return !fopen(\"ran\", \"w\");\n}\n",
             step);
    write_file("app.c", source);
    sh_ok(CC "app.c -o app %s", flags);
}

static const char *names_listed(const char *command)
{
    return sh_ok("%s --json | sed -n 's/.*\"name\": \"\\(\\w*\\)\".*\"module\": \"\\([^\"]*\\)\".*/"
                 "\\1@\\2/p' | xargs",
                 command);
}

Test(probes, a_stripped_binary_lists_one_for_each_macro_without_running)
{
    build_app("NANOLAP_DATA(stepped, 1);", "-s");
    json_t *probes = sh_json("nanolap probes app --json; test ! -e ran");
    cr_assert_eq(json_array_size(probes), 2);
    json_t *expected =
        json_pack("{ss ss ss si ss ss sb}", "name", "stepped", "kind", "data", "file", "app.c",
                  "line", 3, "function", "step", "module", "app", "enabled", 0);
    cr_assert(json_equal(json_at(probes, "0"), expected));
    json_decref(expected);
    assert_contains(sh_ok("nanolap probes app | tr -s ' '"), "whole txn_scope app.c:5 main\n");
}

Test(probes, libraries_are_found_as_the_loader_finds_them)
{
    write_file("inner.c", "#include <nanolap.h>\nvoid inner(void) { NANOLAP_PROBE(deep); }");
    write_file("outer.c", "void inner(void); void outer(void) { inner(); }");
    sh_ok(
        "mkdir -p lib/more links;" CC "-shared -fPIC inner.c -o lib/more/libinner.so &&" CC
        "-shared -fPIC outer.c -o lib/libouter.so -Llib/more -linner '-Wl,-rpath,${ORIGIN}/more'");
    build_app("void outer(void); outer();", "-Llib -louter '-Wl,-rpath,/nowhere:$ORIGIN/lib'");
    cr_assert_str_eq(names_listed("ln -s ../app links/other; nanolap probes links/other"),
                     "deep@libinner.so whole@app\n");
    const struct result lost = sh("mv lib/more elsewhere; nanolap probes app");
    assert_contains(lost.err, "cannot find libinner.so");
    cr_assert(!strstr(lost.err, "libc.so"));
    cr_assert_str_eq(names_listed("LD_LIBRARY_PATH=elsewhere nanolap probes app"),
                     "deep@libinner.so whole@app\n");
}

Test(probes, check_names_each_change_and_lets_a_move_pass_unless_strict)
{
    build_app("NANOLAP_PROBE(kept); NANOLAP_PROBE(dropped);", "");
    sh_ok(
        "nanolap probes app --save p.json; cp app new; nanolap probes new --check p.json --strict");
    build_app("NANOLAP_PROBE(kept);\nNANOLAP_PROBE(dropped);", "");
    assert_contains(sh_ok("nanolap probes app --check p.json"),
                    "moved    dropped, from app.c:3 in step to app.c:4 in step\n");
    cr_assert_eq(sh("nanolap probes app --check p.json --strict").status, 1);
    build_app("NANOLAP_DATA(kept, 1); NANOLAP_PROBE(fresh);", "");
    const struct result result = sh("nanolap probes app --check p.json");
    cr_assert_eq(result.status, 1);
    assert_contains(result.out, "removed  dropped");
    assert_contains(result.out, "added    fresh");
    assert_contains(result.out, "changed  kept, kind probe -> data");
    json_t *check = sh_json("! nanolap probes app --check p.json --json");
    cr_assert(json_is_false(json_at(check, "passed")));
    cr_assert_str_eq(json_string_value(json_at(check, "changes.2.what.0")), "kind");
}

Test(probes, a_trace_is_checked_for_states_too)
{
    static const char events[] = "1 0 probe a; 1 1 scope s; 1 2 scope_end s";
    script_write("on.lap", events);
    struct script *script = script_open("off.lap");
    script_add(script, events);
    script_record(script, &(struct record){RECORD_STATE, .state = {1, 0, 3}});
    script_close(script);
    cr_assert_str_eq(names_listed("nanolap probes <(cat on.lap)"), "a@app s@app\n");
    const struct result result =
        sh("nanolap probes on.lap --save p.json && nanolap probes off.lap --check p.json");
    cr_assert_eq(result.status, 1);
    assert_contains(result.out, "changed  a, enabled -> disabled");
    sh_ok("sed -i s/true/null/ p.json; nanolap probes off.lap --check p.json");
}

Test(probes, bad_input_is_named_and_destroys_nothing)
{
    static const char *const cases[][2] = {
        {"app.c", "neither a nanolap trace nor an ELF"},
        {"gone", "No such file"},
        {"cut", "cut short"},
        {"app.o", "object file"},
        {"app --check app.c", "app.c: line 3: not valid JSON"},
        {"app --check app", "not UTF-8"},
        {"app --strict", "--check"},
        {"app --save app", "overwrite"},
        {"app --save nowhere/p.json", "nowhere/p.json"},
        {"/bin/sh --save p.json", "no probes"},
    };
    build_app("", "");
    sh_ok("head -c 2000 app > cut; echo '[]' > p.json; " CC "-c app.c");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct result result = sh("nanolap probes %s", cases[i][0]);
        cr_assert_eq(result.status, 2, "%s", cases[i][0]);
        assert_contains(result.err, cases[i][1]);
    }
    cr_assert_str_eq(sh_ok("./app && cat p.json"), "[]\n");
}

Test(probes, what_stands_in_the_way_of_preloading_is_seen_in_the_file)
{
    static const char *const flags[] = {"", "-static", "-static-pie", "-fsanitize=address"};
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        build_app("", flags[i]);
        struct elf_program program;
        cr_assert_eq(elf_program_open(&program, "app", false, NULL), 0);
        const bool is_static = strstr(flags[i], "static");
        cr_assert_eq(elf_program_is_static(&program), is_static);
        cr_assert_eq(elf_program_imports(&program, "fopen"), !is_static);
        cr_assert(!elf_program_imports(&program, "dlopen"));
        elf_program_close(&program);
    }
}
