#include "cli/cpu_option.h"

#include "base/must.h"
#include "report/term.h"

const struct option_spec cpu_options[] = {
    {"cpu", 0, "ID", "another CPU than this one: GenuineIntel-6-8F-8, spr, zen4"},
    {0},
};

int cpu_option(const struct arguments *arguments, struct cpu *cpu)
{
    const char *id = option_text(arguments, "cpu", NULL);
    struct error error;
    *cpu = cpu_this();
    if (!id)
        return EXIT_DONE;
    MUST(setenv("LIBPFM_ENCODE_INACTIVE", "1", true) == 0);
    return cpu_parse(id, cpu, &error) < 0 ? cli_fail("%s", error.text) : EXIT_DONE;
}

json_t *cpu_json(const struct cpu *cpu)
{
    json_t *object = MUST(json_object());
    json_put(object, "cpu", json_text(cpu->id));
    json_put(object, "cpu_name", json_text(cpu->model ? cpu->model->title : NULL));
    return object;
}

void cpu_print_title(const struct cpu *cpu)
{
    if (cpu->model)
        term_say(STYLE_BOLD, "%s: %s, with %u general counters", cpu->id, cpu->model->title,
                 cpu->general);
    else
        term_say(STYLE_BOLD, "%s: a CPU with no table of its own", cpu->id);
}
