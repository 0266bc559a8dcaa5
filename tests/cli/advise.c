#include "tests/support/script.h"
#include "tests/support/shell.h"

static const char counted[] =
    "counter cycles; counter instructions; counter branches; counter branch-misses;"
    "counter cache-misses;"
    "1 0 scope main | 0 0 0 0 0; 1 10 scope walk | 30 100 0 0 0;"
    "1 910 scope_end walk | 3030 1100 200 10 8; 1 1000 scope_end main | 3100 1400 200 10 8";

static const char *text_at(json_t *root, const char *path)
{
    const char *text = json_string_value(json_at(root, path));
    cr_assert(text, "no text at %s", path);
    return text;
}

static json_t *cost(json_t *advice, const char *name)
{
    return json_object_get(json_at(advice, "hotspots.0.lcpi"), name);
}

Test(advise, lcpi_is_counts_times_latencies_over_instructions)
{
    script_write("a.lap", counted);
    json_t *advice = sh_json("nanolap advise a.lap --json");
    cr_assert_str_eq(text_at(advice, "hotspots.0.name"), "walk");
    cr_assert_eq(json_number_value(cost(advice, "overall")), 3);
    cr_assert_eq(json_number_value(cost(advice, "data.memory")), 2.4);
    cr_assert_eq(json_number_value(cost(advice, "branch")), 0.36);
    cr_assert_str_eq(text_at(advice, "hotspots.0.rating"), "bad");
    cr_assert_str_eq(text_at(advice, "advice.0.cause"), "data.memory");
    cr_assert_float_eq(number_at(advice, "advice.0.share"), 0.9 * 0.8, 1e-9);
    cr_assert_str_eq(text_at(advice, "advice.1.cause"), "efficient");
    assert_contains(sh_ok("nanolap advise a.lap"), "0.36  good  #######\n");
}

Test(advise, a_missing_input_is_not_available_and_says_what_to_record)
{
    script_write("a.lap", counted);
    json_t *advice = sh_json("nanolap advise a.lap --json");
    cr_assert(json_is_null(cost(advice, "data")) && json_is_null(cost(advice, "tlb")));
    cr_assert_str_eq(text_at(advice, "not_available.tlb"),
                     "nanolap record -c cycles,instructions,dTLB-load-misses,iTLB-load-misses");
    cr_assert_not(json_at(advice, "not_available.branch"));
    assert_contains(sh_ok("nanolap advise a.lap"), "not available");
    script_write("bare.lap", "1 0 scope r; 1 9 scope_end r");
    assert_contains(sh_ok("nanolap advise bare.lap"), "-c \\\n      cycles,");
    cr_assert_str_eq(sh_ok("nanolap advise bare.lap | awk 'length > 100'"), "");
}

Test(advise, runs_with_different_counters_and_spellings_add_up)
{
    script_write("a.lap", "counter INST_RETIRED:ANY_P; 1 0 scope r | 0; 1 9 scope_end r | 100");
    script_write("b.lap", "counter PAPI_TLB_DM; 1 0 scope r | 0; 1 9 scope_end r | 5");
    cr_assert_eq(json_number_value(cost(sh_json("nanolap advise a.lap b.lap --json"), "tlb.data")),
                 2);
}

Test(advise, generic_cache_events_mean_what_they_do_on_the_traces_cpu)
{
    struct script *script = script_open("a.lap");
    script_add(script, "info cpu AuthenticAMD-25-11-1; %s", counted);
    script_close(script);
    json_t *advice = sh_json("nanolap advise a.lap --json");
    cr_assert_eq(json_number_value(cost(advice, "data.l3")), 0.4);
    cr_assert(json_is_null(cost(advice, "data.memory")));
}

Test(advise, topdown_comes_before_lcpi)
{
    script_write("a.lap", "info cpu GenuineIntel-6-55-7; counter cycles; counter instructions;"
                          "counter IDQ_UOPS_NOT_DELIVERED.CORE; counter UOPS_ISSUED.ANY;"
                          "counter UOPS_RETIRED.RETIRE_SLOTS; counter INT_MISC.RECOVERY_CYCLES;"
                          "1 0 scope r | 0 0 0 0 0 0; 1 9 scope_end r | 1000 900 2400 1000 1000 0");
    json_t *advice = sh_json("nanolap advise a.lap --json");
    cr_assert_eq(number_at(advice, "hotspots.0.topdown.frontend_bound"), 60);
    cr_assert_str_eq(text_at(advice, "advice.0.cause"), "frontend_bound");
    cr_assert_eq(json_array_size(json_at(advice, "advice")), 1);
}

Test(advise, waits_faults_and_allocations_rank_with_no_hardware_counter)
{
    script_write("a.lap", "counter allocations; 1 0 os watched;"
                          "1 1 scope sleep | 0; 1 101 os blocked; 1 5101 os running;"
                          "1 6001 scope_end sleep | 0; 1 6001 scope touch | 0; 1 6500 os fault;"
                          "1 7500 os fault; 1 9001 scope_end touch | 0;"
                          "1 9001 scope build | 0; 1 10001 scope_end build | 10");
    json_t *advice = sh_json("nanolap advise a.lap --json");
    cr_assert_str_eq(text_at(advice, "advice.0.cause"), "blocked");
    cr_assert_float_eq(number_at(advice, "advice.0.share"), 0.5, 1e-9);
    cr_assert_str_eq(text_at(advice, "advice.1.cause"), "page_fault");
    cr_assert_str_eq(text_at(advice, "advice.1.hotspot"), "touch");
    cr_assert_str_eq(text_at(advice, "advice.2.cause"), "allocation");
    assert_contains(sh_ok("nanolap advise a.lap"), "mlockall");
}

Test(advise, judges_segments_and_follows_filters)
{
    script_write("a.lap", "1 0 begin in; 1 10 suspend put 7; 2 90 resume got 7; 2 100 end out;"
                          "1 200 begin in; 1 220 end quick");
    json_t *advice = sh_json("cat a.lap | nanolap advise - --json");
    cr_assert_str_eq(text_at(advice, "advice.0.hotspot"), "put -> got");
    cr_assert_str_eq(text_at(advice, "advice.0.cause"), "queued");
    advice = sh_json("nanolap advise a.lap --where 'total < 50' --json");
    cr_assert_str_eq(text_at(advice, "hotspots.0.name"), "in -> quick");
    cr_assert_eq(number_at(advice, "hotspots.0.share"), 1);
    assert_contains(sh_ok("nanolap advise a.lap --where 'total > 1s'"), "nothing to advise on");
}

Test(advise, users_formulas_add_to_and_replace_the_built_in_ones)
{
    script_write("a.lap", counted);
    write_file("own.txt",
               "\xef\xbb\xbf# mine\r\n\r\nMemory_Latency = 2 * half # cycles\r\nhalf=50\r\n"
               "data.far = FAR.LOADS / instructions\r\nipc = instructions/cycles\r\n");
    json_t *advice = sh_json("nanolap advise a.lap --formulas own.txt --formula half=100 --json");
    cr_assert_eq(json_number_value(cost(advice, "data.memory")), 1.6);
    cr_assert(json_is_null(cost(advice, "data.far")));
    assert_contains(sh_ok("nanolap advise a.lap --formulas own.txt"), "FAR.LOADS");
    cr_assert_float_eq(number_at(advice, "hotspots.0.metrics.ipc"), 1.0 / 3, 1e-9);
    cr_assert_eq(json_object_size(json_at(advice, "hotspots.0.metrics")), 1);
}

Test(advise, a_bad_formula_names_its_line_and_cause)
{
    script_write("a.lap", counted);
    static const char *const cases[][2] = {
        {"a = 1\nb = l2_latncy * 2", "own.txt: line 2: "},
        {"b = l2_latncy * 2", "'l2_latency'"},
        {"\nmemory_latency 300", "line 2: expected NAME = FORMULA"},
        {"a = b + 1\nb = a", "by way of itself"},
        {"# nothing\n", "own.txt: it has no line"},
        {"a = cycles /", "expected a value"},
        {"a = 'text'", "must give a number"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        write_file("own.txt", cases[i][0]);
        const struct result result = sh("nanolap advise a.lap --formulas own.txt");
        cr_assert_eq(result.status, 2);
        assert_contains(result.err, cases[i][1]);
    }
}

Test(advise, reads_what_calibrate_saves)
{
    script_write("a.lap", counted);
    const double latency =
        number_at(sh_json("nanolap calibrate -o machine.txt --json"), "memory_latency");
    json_t *advice = sh_json("nanolap advise a.lap --machine machine.txt --json");
    cr_assert_float_eq(json_number_value(cost(advice, "data.memory")), latency * 0.008, 0.001);
}
