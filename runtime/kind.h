/* The kinds of probe. Their numbers are in site notes and in traces, so they never change. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum probe_kind {
    KIND_UNKNOWN, /* its definition was in a damaged part of the trace */
    KIND_PROBE,
    KIND_DATA,
    KIND_DATA2,
    KIND_TAG,
    KIND_SCOPE,
    KIND_SCOPE_END, /* a scope takes two ids: its own, and the next for its end */
    KIND_BEGIN,
    KIND_BEGIN_AT,
    KIND_END,
    KIND_CANCEL,
    KIND_TXN_SCOPE,
    KIND_TXN_SCOPE_END,
    KIND_SUSPEND,
    KIND_FANOUT,
    KIND_PARK,
    KIND_RESUME,
    KIND_ARRIVED, /* never recorded: the earlier point of a BEGIN_AT */
    KIND_COUNT
};

enum {
    PROBE_ID_MAX = 65000, /* ids run from 1 */
    TAG_BYTES = 16,
    COUNTERS_MAX = 32,
};

/* A counter that was not running, or a difference that cannot be known. */
#define COUNTER_NONE INT64_MIN

struct kind_info {
    const char *name;    /* the macro's, in lower case */
    const char *suffix;  /* added to the macro's argument to name the point */
    uint8_t words;       /* of payload in each hit */
    uint8_t data_values; /* how many of those are the user's values */
};

extern const struct kind_info kinds[KIND_COUNT];

static inline bool kind_is_handoff(enum probe_kind kind)
{
    return kind >= KIND_SUSPEND && kind <= KIND_RESUME;
}

static inline bool kind_is_scope(enum probe_kind kind)
{
    return kind == KIND_SCOPE || kind == KIND_TXN_SCOPE;
}

static inline bool kind_is_scope_end(enum probe_kind kind)
{
    return kind == KIND_SCOPE_END || kind == KIND_TXN_SCOPE_END;
}

static inline bool kind_is_begin(enum probe_kind kind)
{
    return kind == KIND_BEGIN || kind == KIND_BEGIN_AT || kind == KIND_TXN_SCOPE;
}

/* True for the kinds that a macro makes. */
static inline bool kind_has_site(enum probe_kind kind)
{
    return kind > KIND_UNKNOWN && kind < KIND_ARRIVED && !kind_is_scope_end(kind);
}
