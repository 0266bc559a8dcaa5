/* LTTng-UST as a peer for cost.c. Its own headers include this one several times. */
#ifndef PAIR
#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#endif
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER cost
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "bench/probe/lttng.h"

#if !defined(PAIR) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#include <lttng/tracepoint.h>

#define PAIR                           \
    lttng_ust_tracepoint(cost, point); \
    lttng_ust_tracepoint(cost, point)
#define DATA_PAIR                         \
    lttng_ust_tracepoint(cost, value, i); \
    lttng_ust_tracepoint(cost, value, i * 7919 % 1000)

LTTNG_UST_TRACEPOINT_EVENT(cost, point, LTTNG_UST_TP_ARGS(), LTTNG_UST_TP_FIELDS())
LTTNG_UST_TRACEPOINT_EVENT(cost, value, LTTNG_UST_TP_ARGS(int64_t, a),
                           LTTNG_UST_TP_FIELDS(lttng_ust_field_integer(int64_t, a, a)))
#endif

#include <lttng/tracepoint-event.h>
