#include <math.h>
#include <stdio.h>

#include "runtime/macros.h"
#include "tests/support/random.h"
#include "tests/support/shell.h"

static void assert_holds(json_t *found, json_t *expected, const char *key)
{
    cr_assert(found, "%s is missing", key);
    const char *name;
    size_t index;
    json_t *value;
    if (json_is_object(expected)) {
        json_object_foreach(expected, name, value)
            assert_holds(json_object_get(found, name), value, name);
    } else if (json_is_array(expected)) {
        cr_assert_eq(json_array_size(found), json_array_size(expected), "%s", key);
        json_array_foreach(expected, index, value)
            assert_holds(json_array_get(found, index), value, key);
    } else if (json_is_number(expected)) {
        const double want = json_number_value(expected), have = json_number_value(found);
        cr_assert(json_is_number(found) &&
                      fabs(have - want) <= fabs(want) * (*key == 'p' ? 1e-3 : 1e-9) + 1e-6,
                  "%s is %.12g, not %.12g", key, have, want);
    } else {
        cr_assert(json_equal(found, expected), "%s", key);
    }
}

static json_t *route_like(json_t *report, json_t *route)
{
    json_t *routes = json_at(report, "routes");
    for (size_t i = 0; i < json_array_size(routes); i++)
        if (json_equal(json_at(json_array_get(routes, i), "probes"), json_at(route, "probes")))
            return json_array_get(routes, i);
    return NULL;
}

Test(xpedite, real_captures_give_their_expected_reports)
{
    need_data();
    char *folders = strdup(sh_ok("ls -d $NANOLAP_DATA/xpedite/*/")), *rest;
    for (char *at = strtok_r(folders, "\n", &rest); at; at = strtok_r(NULL, "\n", &rest)) {
        json_t *expected = sh_json("cat %s/expected.json", at);
        char *counters = json_dumps(json_at(expected, "counters"), 0);
        json_t *report = sh_json("nanolap import xpedite %s -o - --hz %.0f --cpu %s --counters "
                                 "\"$(tr -d '[]\"' <<<'%s')\" | nanolap report - --json",
                                 at, number_at(expected, "hz"),
                                 json_string_value(json_at(expected, "cpu")), counters);
        json_t *routes = json_incref(json_at(expected, "report.routes"));
        cr_assert_eq(json_array_size(json_at(report, "routes")), json_array_size(routes));
        for (size_t i = 0; i < json_array_size(routes); i++)
            assert_holds(route_like(report, json_array_get(routes, i)), json_array_get(routes, i),
                         at);
        json_object_del(json_at(expected, "report"), "routes");
        assert_holds(report, json_at(expected, "report"), at);
        json_decref(routes);
        free(counters);
    }
    free(folders);
}

enum { BEGIN = 0x10, SUSPEND = 0x20, RESUME = 0x30, END = 0x40, TRANSACTIONS = 5000 };
#define FIRST "c/xpedite-my-app-7-1-00000000000000aa.data"
#define SECOND "c/xpedite-my-app-7-2-00000000000000bb.data"

static FILE *samples_open(const char *path, uint64_t version)
{
    FILE *file = fopen(path, "w");
    const uint64_t header[] = {0xC01DC01DC0FFEEEE, version, 1700000000, 0, 1000000000, 1, 0};
    fwrite(header, version == 0x200 ? 48 : 52, 1, file);
    return file;
}

/* Its counter reads the time, and wraps at 48 bits early on. */
static void sample_add(FILE *file, uint64_t ticks, uint64_t site, uint64_t suspended_at)
{
    const uint64_t words[] = {0x5CA1AB1E887A57EF,
                              0,
                              0,
                              48,
                              ticks | UINT64_C(3) << 62,
                              site,
                              0xaa,
                              suspended_at,
                              1,
                              (ticks - 1005) & 0xffffffffffff};
    fwrite(words, sizeof(words), 1, file);
}

/* Each suspend is resumed twice. Returns the mean total in ticks. */
static double capture_write(void)
{
    sh_ok("mkdir c");
    write_file("c/xpedite-appinfo.txt",
               "pid: 9\nport: 0\nbinary: bin/my-app\ntscHz: 1000000000\n"
               "Id=0 | RecorderReturnSite=0x10 | Name=In | Attributes=canBeginTxn\n"
               "Id=1 | RecorderReturnSite=0x20 | Name=Away | Attributes=canSuspendTxn\n"
               "Id=2 | RecorderReturnSite=0x30 | Name=Back | Attributes=canStoreData,canResumeTxn\n"
               "Id=3 | RecorderReturnSite=0x40 | Name=Out | Attributes=canEndTxn\n");
    FILE *first = samples_open(FIRST, 0x200), *second = samples_open(SECOND, 0x210);
    uint64_t seed = 5, sum = 0;
    for (uint64_t i = 1, start = 1000; i <= TRANSACTIONS; i++, start += 1000) {
        sample_add(first, start, BEGIN, 0);
        sample_add(first, start + 10, SUSPEND, 0);
        for (uint64_t branch = 1; branch <= 2; branch++) {
            const uint64_t resumed = start + 5000 + 300 * branch + random_below(&seed, 200);
            sample_add(second, resumed, RESUME, start + 10);
            sample_add(second, resumed + 20, END, 0);
            sum += resumed + 20 - start;
        }
    }
    cr_assert(fclose(first) == 0 && fclose(second) == 0);
    return (double)sum / (2 * TRANSACTIONS);
}

Test(xpedite, both_versions_fan_outs_and_wrapped_counters_are_read)
{
    const double mean = capture_write();
    json_t *report = sh_json("nanolap import xpedite c -o t.lap && nanolap report t.lap --json");
    cr_assert_eq(number_at(report, "transactions"), 2 * TRANSACTIONS);
    cr_assert_eq(number_at(report, "incomplete"), 0);
    cr_assert_float_eq(number_at(report, "total.ns.mean"), mean, 1e-6);
    cr_assert_eq(number_at(report, "total.counters.pmc0.count"), 2 * TRANSACTIONS);
    cr_assert_eq(number_at(report, "total.counters.pmc0.max"), 30);
    sh_ok("sed -i '1s/^/\\xef\\xbb\\xbf/; s/$/ \\r\\n/' c/xpedite-appinfo.txt && "
          "nanolap import xpedite c/ -o saved.lap && cmp t.lap saved.lap");
}

Test(xpedite, a_faulty_capture_is_refused_with_the_cause_and_nothing_is_written)
{
    static const char *const cases[][3] = {
        {"truncate -s -3 " SECOND, "", "bb.data: it is cut short at byte"},
        {"truncate -s 20 " FIRST, "", "cut short, in its header"},
        {"truncate -s 0 " FIRST, "", "cut short, in its header"},
        {"printf x | dd of=" FIRST " bs=1 seek=128 conv=notrunc", "", "damaged at byte 128"},
        {"printf x | dd of=" FIRST " bs=1 seek=8 conv=notrunc", "", "its version is 0x278"},
        {"rm c/xpedite-appinfo.txt", "", "xpedite-appinfo.txt: No such file"},
        {"sed -i /Out/d c/xpedite-appinfo.txt", "", "0x40, which xpedite-appinfo.txt does not"},
        {"truncate -s -5 c/xpedite-appinfo.txt", "", "line 8"},
        {"rm c/*.data", "", "has no samples"},
        {"mv " FIRST " c/first.data", "", "its name must be"},
        {"cp " FIRST " c/xpedite-my-app-8-1-aa.data", "", "--run"},
        {"true", "--counters a,b", "names 2, but the capture has 1"},
        {"true", "--cpu 486", "unknown CPU"},
    };
    capture_write();
    sh_ok("mv c clean");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        sh_ok("rm -rf c && cp -r clean c && %s", cases[i][0]);
        const struct result result = sh("nanolap import xpedite c -o t.lap %s", cases[i][1]);
        cr_assert_eq(result.status, 2, "%s", cases[i][0]);
        assert_contains(result.err, cases[i][2]);
        cr_assert_eq(sh("ls t.lap*").status, 2);
    }
}

Test(xpedite, salvage_keeps_all_that_comes_before_a_cut)
{
    capture_write();
    const struct result result =
        sh("truncate -s -3 " SECOND " && nanolap import xpedite c -o t.lap --salvage");
    cr_assert_eq(result.status, 0);
    assert_contains(result.err, "cut short");
    json_t *report = sh_json("nanolap report t.lap --json");
    cr_assert_eq(number_at(report, "transactions"), 2 * TRANSACTIONS - 1);
    cr_assert_eq(number_at(report, "incomplete"), 1);
}
