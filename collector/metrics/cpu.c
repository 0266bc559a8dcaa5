#include "metrics/cpu.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

#include "runtime/macros.h"

struct identity {
    char vendor[16];
    uint32_t family;
    char model[24];
};

bool word_next(const char **words, char *word, size_t size)
{
    const int length = (int)strcspn(*words, " ");
    snprintf(word, size, "%.*s", length, *words);
    *words += length;
    *words += strspn(*words, " ");
    return length;
}

const struct cpu_model *cpu_model_at(size_t index)
{
    static const struct cpu_model *const makers[] = {intel_models, amd_models, arm_models};
    for (size_t i = 0; i < COUNT_OF(makers); i++)
        for (const struct cpu_model *model = makers[i]; model->names; model++)
            if (!index--)
                return model;
    return NULL;
}

static bool identify(const char *id, struct identity *identity)
{
    *identity = (struct identity){0};
    char *end;
    if (strncasecmp(id, "0x", 2) == 0) {
        const unsigned midr = (unsigned)strtoull(id, &end, 16);
        snprintf(identity->vendor, sizeof(identity->vendor), "Arm");
        identity->family = midr >> 24;
        snprintf(identity->model, sizeof(identity->model), "%03X-r%up%u", midr >> 4 & 0xfff,
                 midr >> 20 & 0xf, midr & 0xf);
        return !*end;
    }
    const char *dash = strchr(id, '-');
    if (!dash)
        return false;
    snprintf(identity->vendor, sizeof(identity->vendor), "%.*s", (int)(dash - id), id);
    identity->family = (uint32_t)strtoul(dash + 1, &end, 10);
    if (end == dash + 1 || *end != '-')
        return false;
    const char *model = end + 1;
    snprintf(identity->model, sizeof(identity->model), "%02lX", strtoul(model, &end, 16));
    return end > model && (!*end || *end == '-');
}

static bool any_matches(const char *globs, const char *text)
{
    for (char glob[32]; word_next(&globs, glob, sizeof(glob));)
        if (fnmatch(glob, text, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

const struct cpu_model *cpu_model_find(const char *id)
{
    struct identity identity;
    const bool is_id = id && identify(id, &identity);
    const struct cpu_model *model;
    for (size_t i = 0; id && (model = cpu_model_at(i)); i++)
        if (is_id
                ? strcasecmp(model->vendor, identity.vendor) == 0 &&
                      model->family == identity.family && any_matches(model->models, identity.model)
                : any_matches(model->names, id))
            return model;
    return NULL;
}

const struct pmu_event *cpu_model_base(const struct cpu_model *model)
{
    MODEL_EACH (event, model->events)
        if (event->level == 1)
            return event;
    return NULL;
}

#if defined(__x86_64__)
static void ask_hardware(struct cpu *cpu)
{
    unsigned a = 0, b = 0, c = 0, d = 0, vendor[4] = {0};
    __get_cpuid(0, &a, &vendor[0], &vendor[2], &vendor[1]);
    __get_cpuid(1, &a, &b, &c, &d);
    const unsigned base = a >> 8 & 0xf, family = base + (base == 0xf ? a >> 20 & 0xff : 0);
    const unsigned model = (a >> 4 & 0xf) | (family >= 6 ? a >> 12 & 0xf0 : 0);
    snprintf(cpu->id, sizeof(cpu->id), "%s-%u-%X-%X", (const char *)vendor, family, model, a & 0xf);
    if (__get_cpuid(0xa, &a, &b, &c, &d))
        cpu->general = (uint8_t)(a >> 8);
    if (!cpu->general && __get_cpuid(0x80000022, &a, &b, &c, &d))
        cpu->general = b & 0xf;
}
#elif defined(__aarch64__)
static void ask_hardware(struct cpu *cpu)
{
    uint64_t midr = 0;
    if (getauxval(AT_HWCAP) & HWCAP_CPUID)
        __asm__ volatile("mrs %0, midr_el1" : "=r"(midr));
    snprintf(cpu->id, sizeof(cpu->id), "0x%016" PRIx64, midr);
}
#else
static void ask_hardware(struct cpu *cpu)
{
    snprintf(cpu->id, sizeof(cpu->id), "unknown");
}
#endif

struct cpu cpu_this(void)
{
    struct cpu cpu = {.is_this = true};
    ask_hardware(&cpu);
    cpu.model = cpu_model_find(cpu.id);
    if (!cpu.general && cpu.model)
        cpu.general = cpu.model->general;
#if defined(__x86_64__)
    FILE *file = fopen("/proc/sys/kernel/nmi_watchdog", "re");
    if (file) {
        cpu.watchdog = fgetc(file) == '1';
        fclose(file);
    }
#endif
    return cpu;
}

int cpu_parse(const char *id, struct cpu *cpu, struct error *error)
{
    *cpu = (struct cpu){.model = cpu_model_find(id)};
    snprintf(cpu->id, sizeof(cpu->id), "%s", id);
    cpu->general = cpu->model ? cpu->model->general : 0;
    if (cpu->model || identify(id, &(struct identity){0}))
        return 0;
    char known[512] = "", name[32];
    const struct cpu_model *model;
    for (size_t i = 0, used = 0; (model = cpu_model_at(i)) && used < sizeof(known); i++) {
        word_next(&(const char *){model->names}, name, sizeof(name));
        used += (size_t)snprintf(known + used, sizeof(known) - used, "%s%s", i ? ", " : "", name);
    }
    return error_set(error, ENOENT,
                     "unknown CPU '%.60s'. Give an id such as GenuineIntel-6-55-7, or one of: %s",
                     id, known);
}
