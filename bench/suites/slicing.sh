#!/bin/bash
# What filters, categories and topdown add to a report's CPU time.
set -euo pipefail
. "$(dirname "$0")/../figure.sh"

EVENTS=${EVENTS:-20000000}

seconds() { # the report's options; prints the least of three runs
    local TIMEFORMAT='%3U %3S'
    for _ in 1 2 3; do
        { time "$BUILD/nanolap" report "$WORK/trace.lap" "$@" >/dev/null; } 2>&1
    done | awk '{ print $1 + $2 }' | sort -n | head -1
}

sliced() { # shape, and then pairs of an option and its value
    local shape=$1 plain
    shift
    "$BUILD/bench/generate" "$shape" "$EVENTS" "$WORK/trace.lap" >/dev/null
    plain=$(seconds)
    while [ $# -gt 0 ]; do
        figure "report $1 '$2', $shape" "$(awk "BEGIN { print $(seconds "$1" "$2") / $plain }")" \
            1.5 "times a plain report"
        shift 2
    done
}

sliced plain --where 'total > 100ns' --by 'has(step3)' --route received,sent
sliced payloads --where 'total > 100ns && data(decoded) != 7' --by 'data(decoded)'
sliced routes --where 'total > 100ns && !has(step13)' --by 'count(step0)'

"$BUILD/bench/generate" topdown "$EVENTS" "$WORK/trace.lap" >/dev/null
figure "report, six counters and topdown" "$(awk "BEGIN { print $(seconds) * 1e9 / $EVENTS }")" \
    100 "ns an event"
