#!/bin/bash
# What counters add to a probe and to a trace. The analysis suite times reports that have them.
set -euo pipefail
source "$(dirname "$0")/../figure.sh"
trace=$WORK/trace.lap

record() { # what the program does, and options
    rm -f "$trace"
    "$BUILD/nanolap" record -o "$trace" "${@:2}" -- "$BUILD/bench/counted" "$1" 2>"$WORK/said"
    ! grep 'lost' "$WORK/said" >&2 # a dropped event is cheaper than a stored one
}

cost() { # the bare read, and the counters
    local ratio
    ratio=$(record "$1" -c "$2")
    figure "probe with $2" "$ratio" 1.3 "times the bare reads"
}

ratio=$(record none)
figure "probe with no counter" "$ratio" 1.15 "clock reads"
cost faults page-faults
cost task-clock task-clock
cost bytes allocated-bytes,freed-bytes
counters=page-faults,task-clock,context-switches,allocated-bytes,freed-bytes,allocations
count=6
if "$BUILD/nanolap" events instructions --json | grep -q '"available": true'; then
    cost pmu cycles,instructions
    counters+=,cycles,instructions count=8
else
    printf 'probe with cycles,instructions\tnot measured: no PMU\t-\t-\n'
fi

record uneven
plain=$(stat -c %s "$trace")
record uneven -c $counters
figure "disk, $count real counters" \
    "$(awk "BEGIN { print ($(stat -c %s "$trace") - $plain) / 400000 / $count }")" 2.5 \
    "bytes a counter"
