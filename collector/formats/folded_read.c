/* Folded stacks: "outer;inner COUNT" on each line. */
#include <errno.h>
#include <string.h>

#include "base/must.h"
#include "formats/stacks.h"

struct frame {
    uint32_t node;
    uint32_t length;
    const char *name;
};

/* The last line's frames. Sorted files repeat most of them, which saves looking them up. */
typedef ARRAY(struct frame) frames;

static uint32_t stack_node(struct profile *profile, frames *last, const char *at, const char *end)
{
    uint32_t node = NODE_NONE;
    for (size_t depth = 0; at < end; depth++) {
        const char *stop = memchr(at, ';', (size_t)(end - at)) ?: end, *next = stop + 1;
        while (at < stop && *at == ' ')
            at++;
        while (at < stop && stop[-1] == ' ')
            stop--;
        const uint32_t length = (uint32_t)(stop - at);
        if (depth == last->count || last->items[depth].length != length ||
            memcmp(last->items[depth].name, at, length) != 0) {
            const uint32_t name = length ? profile_name(profile, at, length)
                                         : profile_name(profile, "(unnamed)", SIZE_MAX);
            const struct frame frame = {profile_child(profile, node, name), length,
                                        names_text(&profile->names, name)};
            last->count = depth;
            MUST(ARRAY_PUSH(*last, frame));
        }
        node = last->items[depth].node;
        at = next;
    }
    return node;
}

static const char *last_word(const char *line, const char *end)
{
    while (end > line && end[-1] != ' ' && end[-1] != '\t')
        end--;
    return end;
}

/* A frame's name may start with '#' too. */
static bool is_comment(const char *line, size_t length)
{
    if (line[0] != '#')
        return false;
    const char *count = last_word(line, line + length);
    double samples;
    return line[1] == ' ' || !source_number(count, (size_t)(line + length - count), &samples);
}

static int read_line(struct profile *profile, frames *last, const struct source *source,
                     const char *line, size_t length, struct error *error)
{
    const char *end = line + length, *count = last_word(line, end);
    double samples;
    if (!source_number(count, (size_t)(end - count), &samples))
        return source_fail(source, error,
                           "'%.60s%s' does not end with a space and a count, as in 'main;parse 12'",
                           line, length > 60 ? "..." : "");
    for (end = count; end > line && (end[-1] == ' ' || end[-1] == '\t');)
        end--;
    return stacks_add(profile, stack_node(profile, last, line, end), samples, source, error);
}

bool folded_recognise(const char *head)
{
    for (const char *line = head; *line; line += strspn(line, "\r\n")) {
        const char *next = line + strcspn(line, "\r\n"), *end = next;
        while (end > line && (end[-1] == ' ' || end[-1] == '\t'))
            end--;
        const char *count = last_word(line, end);
        double samples;
        /* A first line that outruns the head may be a very deep stack. */
        if (source_number(count, (size_t)(end - count), &samples) ||
            (line == head && !*next && strchr(head, ';')))
            return true;
        line = next;
    }
    return false;
}

int folded_read(struct profile *profile, struct source *source, struct error *error)
{
    stacks_begin(profile, "samples");
    frames last = {0};
    char *line;
    int status;
    while ((status = source_line(source, false, &line, error)) > 0) {
        status = is_comment(line, (size_t)status)
                     ? 0
                     : read_line(profile, &last, source, line, (size_t)status, error);
        if (status < 0)
            break;
    }
    free(last.items);
    if (status < 0)
        return status;
    if (!profile->nodes.count)
        return error_set(error, ENODATA, "it holds no stacks");
    profile_finish(profile);
    return 0;
}
