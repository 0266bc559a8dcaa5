#include <stdio.h>

#include "runtime/macros.h"
#include "tests/support/shell.h"

#define EVENT "Hardware Event Count:"
#define HISTOGRAM " 0 0 0 0 0 0 0 0 0 0"

static const char stacks[] = "main;f 10\nmain;f;f;f 7\nmain;a;std::map<int, é>::at(int) const 5\n"
                             "main;a 3\n";
static const char paths[] = "0 10 1 2 \n1 7 1 2 2 2 \n2 5 1 3 4 \n3 3 1 3 \n";
static const char old_names[] =
    "1 0x10 main 0 25 25 0 1" HISTOGRAM " \n"
    "2 0x20 f 17 31 17 0.68 0.68" HISTOGRAM " \n"
    "3 0x30 a 3 8 8 0.12 0.32" HISTOGRAM "\n"
    "4 0x40 std::map<int, é>::at(int) const 5 5 5 0.2 0.2" HISTOGRAM " \n";
static const char new_names[] = "1\t0x10\t0\t25\t25\t0\t1\t\"main\"\n"
                                "2\t0x20\t17\t31\t17\t0.68\t0.68\t\"f\"\n"
                                "3\t0x30\t3\t8\t8\t0.12\t0.32\t\"a\"\n"
                                "4\t0x40\t5\t5\t5\t0.2\t0.2\t\"std::map<int, é>::at(int) const\"\n";
static const char report[] =
    "Function,Module," EVENT "INST_RETIRED.ANY (K)," EVENT "CPU_CLK_UNHALTED.THREAD:Self,Thread\n"
    "\"std::pair<int, int> f(char const*, \"\"x\"\")\",app,1.5,4000,one\n"
    "main,app,2,,one\n"
    "main,app,3,7000,two\n";

static const char *table_of(const char *inputs)
{
    return sh_ok("nanolap export -f csv --table tree %s", inputs);
}

static const char *rows_of(const char *inputs)
{
    return strchr(table_of(inputs), '\n') + 1;
}

static const char stack_rows[] = "0,,0,main,25,0\n1,0,1,f,17,10\n2,1,2,f,7,0\n3,2,3,f,7,7\n"
                                 "4,0,1,a,8,3\n5,4,2,\"std::map<int, é>::at(int) const\",5,5\n";

Test(import, folded_stacks_add_up)
{
    write_file("s", stacks);
    cr_assert_str_eq(rows_of("s"), stack_rows);
    write_file("s", "# a comment\na;b 1.5\nc 1\na; b\t2\n");
    cr_assert_str_eq(rows_of("s"), "0,,0,a,3.5,0\n1,0,1,b,3.5,3.5\n2,,0,c,1,1\n");
}

Test(import, paths_and_names_are_found_however_they_are_named)
{
    write_file("run_paths", paths);
    const char *inputs[] = {"run_", "run_paths", "run_nice_names", "run_nice_names run_paths",
                            "<(cat run_paths) <(cat run_nice_names)"};
    for (int old = 0; old < 2; old++) {
        write_file("run_nice_names", old ? old_names : new_names);
        for (size_t i = 0; i < COUNT_OF(inputs); i++)
            cr_assert_str_eq(rows_of(inputs[i]), stack_rows, "%s", inputs[i]);
    }
    write_file("unquoted", new_names);
    cr_assert_str_eq(rows_of("run_paths <(tr -d '\"' <unquoted)"), stack_rows);
    assert_contains(sh("sed -i 1d run_paths; nanolap tree run_").err, "cut short");
}

Test(import, vtune_is_read_by_its_header)
{
    write_file("r", report);
    cr_assert_str_eq(table_of("r"),
                     "id,parent,level,name,INST_RETIRED.ANY:inclusive,INST_RETIRED.ANY:exclusive,"
                     "CPU_CLK_UNHALTED.THREAD:inclusive,CPU_CLK_UNHALTED.THREAD:exclusive\n"
                     "0,,0,\"std::pair<int, int> f(char const*, \"\"x\"\")\",1500,1500,4000,4000\n"
                     "1,,0,main,5000,5000,7000,7000\n");
    for (const char *mark = ",;\t|^:"; *mark; mark++) {
        char text[256];
        snprintf(text, sizeof(text),
                 "vtune: Using result path\nModule%c\"" EVENT
                 "A\"%cFunction\napp%c\"1,200,000\"%c\"f%c\"\n",
                 *mark, *mark, *mark, *mark, *mark);
        write_file("r", text);
        json_t *tree = sh_json("nanolap tree --json r");
        cr_assert_eq(number_at(tree, "nodes.0.exclusive.A"), 1200000, "%c", *mark);
        cr_assert_eq(json_string_value(json_at(tree, "nodes.0.name"))[1], *mark);
    }
}

Test(import, a_row_of_totals_is_skipped_but_no_function_is)
{
    write_file("r", "Function;" EVENT "A\nf;1\ng;2\nadd_total;3\nTotal;6\n");
    cr_assert_str_eq(rows_of("r"), "0,,0,f,1,1\n1,,0,g,2,2\n2,,0,add_total,3,3\n");
}

Test(import, text_is_the_same_however_it_was_saved)
{
    const char *filters[] = {"sed 's/$/\\r/'",
                             "tr '\\n' '\\r'",
                             "sed G",
                             "head -c -1",
                             "sed '1s/^/\\xef\\xbb\\xbf/'",
                             "gzip",
                             "iconv -f UTF-8 -t UTF-16",
                             "sed '1s/^/\\xef\\xbb\\xbf/' | iconv -f UTF-8 -t UTF-16BE"};
    write_file("s", stacks);
    write_file("r", report);
    write_file("p", paths);
    write_file("n", old_names);
    const char *wanted = table_of("s r p n");
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        sh_ok("for f in s r p n; do cat $f | %s >$f.saved; done", filters[i]);
        cr_assert_str_eq(table_of("s.saved - p.saved n.saved <r.saved"), wanted, "%s", filters[i]);
    }
}

Test(import, bad_input_gets_its_place_and_cause)
{
    static const char *const cases[][2] = {
        {": >in", "in: it is empty"},
        {"mkdir in", "Is a directory"},
        {"echo 'Dear reader,' >in", "its format is not known"},
        {"cp /bin/true in", "not UTF-8 text, nor a known format"},
        {"printf 'a;b 1\\na;c' >in", "in: line 2: 'a;c' does not end with a space and a count"},
        {"printf 'a 1\\nb -2\\n' >in", "line 2: the count -2"},
        {"printf 'a 1\\nb nan\\n' >in", "line 2"},
        {"(echo a 1; head -c 17000000 /dev/zero | tr '\\0' x) >in",
         "line 2: it is longer than the limit"},
        {"seq -f 'f%g 1' 999 | gzip | head -c 500 >in", "gzip data is cut short"},
        {"echo a 1 | iconv -t UTF-16 | head -c -1 >in", "UTF-16 is damaged or cut short at byte 8"},
        {"echo 0 5 1 >in", "its names file is not beside it"},
        {"echo 0 5 9 >inpaths; cp n innames", "inpaths: line 1: function 9 is not in the names"},
        {"echo 0 5 1 >inpaths; cat n n >innames", "innames: line 5: function 1 is named twice"},
        {"echo 0 5 1 >inpaths; head -c -9 n >innames", "innames: line 4: expected an id"},
        {"head -1 r >in", "has no rows"},
        {"head -c -10 r >in", "line 4: it has 3 columns, but the header has 5"},
        {"tr -d '\"' <r >in", "line 2: it has 7 columns"},
        {"sed s/7000/many/ r >in", "line 4: 'many', under CPU_CLK_UNHALTED.THREAD, is not a count"},
        {"sed s/7000/7.000/ r >in", "could have thousands or decimals"},
        {"sed 's/^main/\"main/' r >in", "line 3: a quote in column 1 is never closed"},
        {"sed 's/(K)/[K]/' r >in", "is not an event with a scale"},
        {"tar cf in r", "has no anchor.xml"},
        {"head -c 1100 c >in", "cut short at byte 1100"},
        {"cp c in; truncate -s 5G in", "larger than the limit"},
        {"sed 's/calleeId=\"1\"/calleeId=\"9\"/' c >in", "calls region 9, which is not defined"},
        {"sed 's/<.cube>/<.tube>/' c >in", "in: anchor.xml: line "},
        {"sed s/CUBEX.DATA/CUBEX.DADA/ c >in", "0.data: it lacks the header"},
    };
    write_file("r", report);
    write_file("n", new_names);
    write_file("s", stacks);
    sh_ok("nanolap export -f cubex s -o c");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct result result = sh("rm -rf in*; %s; nanolap tree in", cases[i][0]);
        cr_expect(result.status == 2 && !*result.out && strstr(result.err, cases[i][1]), "%s: %s",
                  cases[i][0], result.err);
    }
}
