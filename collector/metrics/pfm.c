#include "metrics/pfm.h"

#include <dlfcn.h>
#include <perfmon/pfmlib_perf_event.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static struct {
    bool ready;
    __typeof__(pfm_initialize) *initialize;
    __typeof__(pfm_get_os_event_encoding) *get_os_event_encoding;
    __typeof__(pfm_get_pmu_info) *get_pmu_info;
    __typeof__(pfm_get_event_info) *get_event_info;
    __typeof__(pfm_get_event_attr_info) *get_event_attr_info;
    __typeof__(pfm_get_event_next) *get_event_next;
} pfm;

#define FIND(function) \
    (pfm.function = (__typeof__(pfm.function))dlsym(library, "pfm_" #function)) != NULL

static void load(void)
{
    /* Naming dlopen outright would make the linker warn in every static host. */
    __typeof__(dlopen) *open = (__typeof__(open))dlsym(RTLD_DEFAULT, "dlopen");
    void *library = open ? open("libpfm.so.4", RTLD_NOW | RTLD_LOCAL) : NULL;
    pfm.ready = library && FIND(initialize) && FIND(get_os_event_encoding) && FIND(get_pmu_info) &&
                FIND(get_event_info) && FIND(get_event_attr_info) && FIND(get_event_next) &&
                pfm.initialize() == PFM_SUCCESS;
}

static bool ready(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return pfm.ready;
}

/* The PMU of the CPU's cores. */
static bool find_pmu(const struct cpu *cpu, pfm_pmu_info_t *info)
{
    char name[32] = "";
    if (cpu->model)
        word_next(&(const char *){cpu->model->names}, name, sizeof(name));
    for (int pmu = 0; ready() && pmu < PFM_PMU_MAX; pmu++) {
        *info = (pfm_pmu_info_t){.size = sizeof(*info)};
        if (pfm.get_pmu_info((pfm_pmu_t)pmu, info) == PFM_SUCCESS &&
            info->type == PFM_PMU_TYPE_CORE &&
            (cpu->is_this ? info->is_present && info->is_dfl : strcmp(info->name, name) == 0))
            return true;
    }
    return false;
}

bool pfm_encode(const struct cpu *cpu, const char *name, struct event_code *code)
{
    pfm_pmu_info_t pmu;
    if (!find_pmu(cpu, &pmu))
        return false;
    const char *prefix_end = strstr(name, "::");
    char full[2 * EVENT_NAME_BYTES];
    snprintf(full, sizeof(full), "%s::%s", pmu.name, prefix_end ? prefix_end + 2 : name);
    struct perf_event_attr attr = {0};
    pfm_perf_encode_arg_t encoding = {.attr = &attr, .size = sizeof(encoding)};
    if (pfm.get_os_event_encoding(full, PFM_PLM3, PFM_OS_PERF_EVENT, &encoding) != PFM_SUCCESS)
        return false;
    *code = (struct event_code){.type = attr.type,
                                .config = attr.config,
                                .config1 = attr.config1,
                                .exclude_user = attr.exclude_user,
                                .exclude_kernel = attr.exclude_kernel};
    return true;
}

static void visit_masks(const pfm_event_info_t *event, pfm_visitor visit, void *context)
{
    bool any = false;
    for (int i = 0; i < event->nattrs; i++) {
        pfm_event_attr_info_t mask = {.size = sizeof(mask)};
        if (pfm.get_event_attr_info(event->idx, i, PFM_OS_NONE, &mask) != PFM_SUCCESS ||
            mask.type != PFM_ATTR_UMASK)
            continue;
        char name[EVENT_NAME_BYTES];
        snprintf(name, sizeof(name), "%s:%s", event->name, mask.name);
        visit(context, name, mask.desc);
        any = true;
    }
    if (!any)
        visit(context, event->name, event->desc);
}

void pfm_each(const struct cpu *cpu, pfm_visitor visit, void *context)
{
    pfm_pmu_info_t pmu;
    if (!find_pmu(cpu, &pmu))
        return;
    for (int index = pmu.first_event; index != -1; index = pfm.get_event_next(index)) {
        pfm_event_info_t event = {.size = sizeof(event)};
        if (pfm.get_event_info(index, PFM_OS_NONE, &event) == PFM_SUCCESS)
            visit_masks(&event, visit, context);
    }
}
