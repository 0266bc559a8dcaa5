#!/bin/bash
# What filters and categories add to a report's elapsed time.
set -euo pipefail
. "$(dirname "$0")/../figure.sh"

EVENTS=${EVENTS:-20000000}

event_ns() { # the report's options
    "$BUILD/bench/analyse" "$EVENTS" "$BUILD/nanolap" report "$WORK/trace.lap" "$@" | cut -d' ' -f1
}

sliced() { # shape, and then pairs of an option and its value
    local shape=$1 plain
    shift
    "$BUILD/bench/generate" "$shape" "$EVENTS" "$WORK/trace.lap" >/dev/null
    plain=$(event_ns)
    while [ $# -gt 0 ]; do
        figure "report $1 '$2', $shape" "$(awk "BEGIN { print $(event_ns "$1" "$2") / $plain }")" \
            1.5 "times a plain report"
        shift 2
    done
}

sliced plain --where 'total > 100ns' --by 'has(step3)' --route received,sent
sliced payloads --where 'total > 100ns && data(decoded) != 7' --by 'data(decoded)'
sliced routes --where 'total > 100ns && !has(step13)' --by 'count(step0)'
