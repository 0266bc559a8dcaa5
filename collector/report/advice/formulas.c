#include "report/advice/formulas.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/must.h"
#include "formats/source.h"

static const char *keep(struct formulas *formulas, const char *text, size_t length)
{
    const int32_t name = names_add(&formulas->strings, text, length);
    MUST(name >= 0);
    return names_text(&formulas->strings, (uint32_t)name);
}

static int add_line(struct formulas *formulas, const char *line, const char *origin,
                    struct error *error)
{
    const char *name = line + strspn(line, " \t"), *end = name;
    while (isalnum((unsigned char)*end) || *end == '_' || *end == '.')
        end++;
    const char *source = end + strspn(end, " \t");
    if (!*name || *name == '#')
        return 0;
    if (end == name || isdigit((unsigned char)*name) || *source++ != '=')
        return error_set(error, EINVAL,
                         "%s: expected NAME = FORMULA, as in 'memory_latency = 300'. A name has "
                         "letters, digits, '_' and '.'.",
                         origin);
    if (formulas->list.count == FORMULAS_MAX)
        return error_set(error, E2BIG, "%s: there are more than %d formulas.", origin,
                         FORMULAS_MAX);
    source += strspn(source, " \t");
    const struct formula formula = {keep(formulas, name, (size_t)(end - name)),
                                    keep(formulas, source, strcspn(source, "#")), VENDOR_ANY};
    MUST(ARRAY_PUSH(
        formulas->list,
        (struct own_formula){formula, keep(formulas, origin, strlen(origin)), formulas->batches}));
    return 0;
}

int formulas_add(struct formulas *formulas, const char *line, struct error *error)
{
    formulas->batches++;
    return add_line(formulas, line, "--formula", error);
}

int formulas_read_source(struct formulas *formulas, struct source *source, const char *path,
                         struct error *error)
{
    formulas->batches++;
    const size_t before = formulas->list.count;
    char *line, origin[400];
    int status;
    while ((status = source_line(source, false, &line, error)) > 0) {
        snprintf(origin, sizeof(origin), "%.300s: line %" PRIu64, path, source->line);
        status = add_line(formulas, line, origin, error);
        if (status < 0)
            return status;
    }
    if (!status && formulas->list.count == before)
        status = error_set(error, EINVAL, "it has no line of the form NAME = FORMULA.");
    return status < 0 ? error_prefix(error, status, "%s", path) : 0;
}

int formulas_read(struct formulas *formulas, const char *path, struct error *error)
{
    struct source source;
    int status = source_open(&source, path, error);
    status = status < 0 ? error_prefix(error, status, "%s", path)
                        : formulas_read_source(formulas, &source, path, error);
    source_close(&source);
    return status;
}

void formulas_free(struct formulas *formulas)
{
    free(formulas->list.items);
    names_free(&formulas->strings);
}
