#include "base/must.h"
#include "formats/cost.h"
#include "formats/escape.h"
#include "formats/profile_output.h"
#include "formats/stream.h"

/* The names from a root down to the latest node, each with a ';' after it. */
struct stack_text {
    ARRAY(char) text;
    ARRAY(size_t) ends; /* by level */
};

static void stack_enter(struct stack_text *stack, uint32_t level, const char *name)
{
    static const struct escapes frame_escapes = {"\\x", {[';'] = ":"}};
    char *frame = escape_text(name, strlen(name), &frame_escapes);
    MUST(ARRAY_RESERVE(stack->ends, (size_t)level + 1));
    const size_t start = level ? stack->ends.items[level - 1] : 0, length = strlen(frame);
    stack->text.count = start + length + 1;
    MUST(ARRAY_RESERVE(stack->text, stack->text.count));
    *(char *)mempcpy(stack->text.items + start, frame, length) = ';';
    stack->ends.items[level] = stack->text.count;
    free(frame);
}

int folded_write(struct profile *profile, uint32_t metric, FILE *file, struct error *error)
{
    const int status = cost_check(profile, metric, error);
    if (status < 0)
        return status;
    const struct profile_metric *column = &profile->metrics.items[metric];
    const bool rounded = column->whole || cost_unit_ns(column) > 0;
    int64_t *sums = cost_sums(profile, metric);
    struct stack_text stack = {0};
    struct stream stream;
    stream_open(&stream, file);
    for (uint32_t node = 0; node < profile->nodes.count && !stream.failed; node++) {
        stack_enter(&stack, profile->nodes.items[node].level, profile_node_name(profile, node));
        const int64_t cost = sums[node + 1] - sums[node];
        const double exact = MAX(column->nodes[EXCLUSIVE][node], 0);
        /* A leaf is written even at no cost, so that the tree keeps its shape. */
        if ((rounded ? cost == 0 : exact == 0) && profile->nodes.items[node].end > node + 1)
            continue;
        stream_bytes(&stream, stack.text.items, stack.text.count - 1);
        stream_char(&stream, ' ');
        if (rounded)
            stream_integer(&stream, cost);
        else
            stream_fixed(&stream, exact, 9);
        stream_char(&stream, '\n');
    }
    stream_flush(&stream);
    free(stack.text.items);
    free(stack.ends.items);
    free(sums);
    return 0;
}
