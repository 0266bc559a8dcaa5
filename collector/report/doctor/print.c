#include "formats/json.h"
#include "report/doctor/doctor.h"
#include "report/term.h"

static const struct {
    const char *name;
    enum style style;
} healths[] = {
    [HEALTH_OK] = {"ok", STYLE_GOOD},           [HEALTH_UNKNOWN] = {"unknown", STYLE_DIM},
    [HEALTH_ADVICE] = {"advice", STYLE_ACCENT}, [HEALTH_WARNING] = {"warning", STYLE_WARN},
    [HEALTH_PROBLEM] = {"problem", STYLE_BAD},
};

void doctor_print_text(const struct diagnosis diagnoses[CHECK_COUNT])
{
    for (const struct diagnosis *each = diagnoses; each < diagnoses + CHECK_COUNT; each++) {
        term_say(healths[each->health].style, "%s: %s", each->check, healths[each->health].name);
        term_say(STYLE_PLAIN, "  %s", each->finding);
        if (each->remedy)
            term_say(STYLE_BOLD, "  %s", each->remedy);
    }
}

void doctor_print_json(const struct diagnosis diagnoses[CHECK_COUNT])
{
    json_t *root = json_object(), *list = json_put(root, "checks", json_array());
    for (const struct diagnosis *each = diagnoses; each < diagnoses + CHECK_COUNT; each++) {
        json_t *object = json_push(list, json_object());
        json_put(object, "check", json_text(each->check));
        json_put(object, "status", json_text(healths[each->health].name));
        json_put(object, "finding", json_text(each->finding));
        json_put(object, "remedy", json_text(each->remedy));
    }
    json_print(root, stdout);
}
