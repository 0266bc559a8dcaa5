/* The words of an expression: numbers, text and names. */
#include <ctype.h>
#include <string.h>

#include "expr/parser.h"

enum { NAME_BYTES_MAX = 1024 };

static bool in_word(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || byte & 0x80;
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (in_word(text[length]))
        length++;
    return length;
}

void parser_advance(struct parser *parser, size_t bytes)
{
    parser->at += bytes;
    parser->at += strspn(parser->source + parser->at, " \t\r\n");
}

bool parser_accept(struct parser *parser, const char *token)
{
    const char *next = parser->source + parser->at;
    const size_t length = strlen(token);
    if (strncasecmp(next, token, length) != 0 ||
        (in_word(*token) && (in_word(next[length]) || next[length] == '.')))
        return false;
    parser_advance(parser, length);
    return true;
}

int parser_expected(struct parser *parser, const char *what)
{
    const char *next = parser->source + parser->at;
    if (!*next)
        return PARSER_FAIL(parser, parser->at, "expected %s, but the expression ends.", what);
    return PARSER_FAIL(parser, parser->at, "expected %s, not '%.*s'.%s", what,
                       (int)MIN(MAX(word_length(next), 1), 100), next,
                       *next == '=' ? " To compare, write '=='." : "");
}

static int out_of_memory(struct parser *parser)
{
    error_set(parser->error, ENOMEM, "out of memory");
    return -ENOMEM;
}

int parser_add(struct parser *parser, struct node node)
{
    node.size = 1;
    for (uint32_t i = 0; i < operation_arity(node.operation); i++)
        node.size += parser->expr->nodes.items[node.children[i]].size;
    if (parser->expr->nodes.count == EXPR_NODES_MAX || node.size > EXPR_NODES_MAX)
        return PARSER_FAIL(parser, parser->at, "more than %d values and operators.",
                           EXPR_NODES_MAX);
    if (!ARRAY_PUSH(parser->expr->nodes, node))
        return out_of_memory(parser);
    return (int)parser->expr->nodes.count - 1;
}

int parser_constant(struct parser *parser, struct value value)
{
    const enum expr_type type = value.type == VALUE_NULL   ? EXPR_NULL
                                : value.type == VALUE_TEXT ? EXPR_TEXT
                                                           : EXPR_NUMBER;
    return parser_add(parser, (struct node){.binding = {.type = type, .constant = value}});
}

/* 0 if it is no unit. */
static double unit_scale(const char *word, size_t length)
{
    static const struct {
        const char *name;
        double scale;
    } units[] = {{"ns", 1},       {"us", 1e3},     {"µs", 1e3},    {"μs", 1e3},
                 {"ms", 1e6},     {"s", 1e9},      {"min", 60e9},  {"h", 36e11},
                 {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}};
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strlen(units[i].name) == length && strncasecmp(word, units[i].name, length) == 0)
            return units[i].scale;
    return 0;
}

static int parse_number(struct parser *parser)
{
    const char *start = parser->source + parser->at, *end;
    struct value value = value_scan(start, &end);
    const char *unit = end + strspn(end, " ");
    const size_t length = word_length(unit);
    const double scale = unit_scale(unit, length);
    if (scale) {
        /* 1.1us is 1100, though the product is not quite. */
        const double scaled = value_number(value) * scale;
        value = value_whole(fabs(scaled - rint(scaled)) < scaled * 0x1p-50 ? rint(scaled) : scaled);
        end = unit + length;
    } else if (length && unit == end) {
        return PARSER_FAIL(parser, (uint32_t)(unit - parser->source),
                           "unknown unit '%.*s'. Use ns, us, ms, s, min, h, KiB, MiB or GiB.",
                           (int)MIN(length, 100), unit);
    }
    if (value.type == VALUE_NULL)
        return PARSER_FAIL(parser, parser->at, "this number is too large.");
    parser_advance(parser, (size_t)(end - start));
    return parser_constant(parser, value);
}

static int keep_word(struct parser *parser, const char *text, size_t length, struct expr_word *word)
{
    const int32_t kept = names_add(&parser->expr->words, text, length);
    if (kept < 0)
        return out_of_memory(parser);
    *word = (struct expr_word){names_text(&parser->expr->words, (uint32_t)kept), parser->at};
    return 0;
}

static int take_quoted(struct parser *parser, struct expr_word *word)
{
    const char *open = parser->source + parser->at, *close = strchr(open + 1, *open);
    if (!close)
        return PARSER_FAIL(parser, parser->at, "this %c is never closed.", *open);
    const int status = keep_word(parser, open + 1, (size_t)(close - open - 1), word);
    parser_advance(parser, (size_t)(close - open + 1));
    return status;
}

/* The longest run that could be one name: `a.b`, `page-faults`, `UOPS_ISSUED:ANY:c=1`. */
static size_t name_length(const char *text)
{
    size_t length = word_length(text);
    bool modified = false;
    while (length && text[length] && strchr(modified ? ".-:=" : ".-:", text[length]) &&
           in_word(text[length + 1])) {
        modified |= text[length] == ':';
        length += 1 + word_length(text + length + 1);
    }
    return length;
}

static int take_argument(struct parser *parser, struct expr_word *word)
{
    const char *next = parser->source + parser->at;
    if (*next && strchr("\"'`", *next))
        return take_quoted(parser, word);
    const size_t length = name_length(next);
    if (!length)
        return parser_expected(parser, "a name");
    const int status = keep_word(parser, next, length, word);
    parser_advance(parser, length);
    return status;
}

/* Takes the arguments, if a bracket comes next. */
static int take_arguments(struct parser *parser, struct expr_reference *reference)
{
    reference->called = parser_accept(parser, "(");
    if (!reference->called || parser_accept(parser, ")"))
        return 0;
    do {
        if (reference->argument_count == EXPR_ARGUMENTS_MAX)
            return PARSER_FAIL(parser, parser->at, "too many arguments.");
        const int status =
            take_argument(parser, &reference->arguments[reference->argument_count++]);
        if (status < 0)
            return status;
    } while (parser_accept(parser, ","));
    return parser_accept(parser, ")") ? 0 : parser_expected(parser, "',' or ')'");
}

static int bind_name(struct parser *parser, struct expr_word name, struct error *error)
{
    struct expr_reference reference = {.source = parser->source, .name = name};
    struct node node = {0};
    int status = take_arguments(parser, &reference);
    if (status < 0) {
        *error = *parser->error;
        return status;
    }
    status = parser->bind(parser->context, &reference, &node.binding, error);
    if (status < 0)
        return status;
    node.operation = node.binding.load ? OP_LOAD : OP_CONSTANT;
    status = parser_add(parser, node);
    if (status < 0)
        *error = *parser->error;
    return status;
}

/* A dash or a colon may be part of a name, or an operator. The longest known name wins. */
static int parse_name(struct parser *parser, size_t length)
{
    const uint32_t start = parser->at;
    char name[NAME_BYTES_MAX + 1];
    length = MIN(length, NAME_BYTES_MAX);
    memcpy(name, parser->source + start, length);
    struct error whole = {""}, attempt;
    int status = -ENOENT;
    for (size_t end = length; end && status == -ENOENT; end--) {
        if (end < length && name[end] != '-' && name[end] != ':')
            continue;
        name[end] = '\0';
        parser->at = start;
        parser_advance(parser, end);
        status = bind_name(parser, (struct expr_word){name, start}, &attempt);
        if (status == -EINVAL && end == length && strpbrk(name, "-:")) {
            whole = attempt; /* `a-min(b, 1)` reads at first as a call of `a-min` */
            status = -ENOENT;
        } else if (status < 0 && (end == length || status != -ENOENT)) {
            whole = attempt;
        }
    }
    if (status == -ENOENT && parser->wants_text && word_length(parser->source + start) == length &&
        parser->source[start + length] != '(')
        return expr_fail(parser->error, ENOENT, parser->source, start,
                         "unknown name '%.100s'. Text needs quotes: \"%.100s\".", name, name);
    if (status < 0)
        *parser->error = whole;
    return status;
}

int parse_operand(struct parser *parser)
{
    const char *next = parser->source + parser->at;
    if (isdigit((unsigned char)next[*next == '.']))
        return parse_number(parser);
    if (*next && strchr("\"'`", *next)) {
        struct expr_word word = {"", 0};
        const int status = take_quoted(parser, &word);
        if (status < 0)
            return status;
        return *next == '`' ? bind_name(parser, word, parser->error)
                            : parser_constant(parser, value_text(word.text, strlen(word.text)));
    }
    if (parser_accept(parser, "null"))
        return parser_constant(parser, value_null());
    if (parser_accept(parser, "true") || parser_accept(parser, "false"))
        return parser_constant(parser, value_integer(tolower((unsigned char)*next) == 't'));
    const size_t length = name_length(next);
    return length ? parse_name(parser, length) : parser_expected(parser, "a value");
}
