#!/bin/bash
# How fast made-up traces are exported to a file: the best of three runs.
set -euo pipefail

rate() { # format, shape, events, unit, least millions a second
    local start ns best=0
    "$BUILD/bench/generate" "$2" "$3" "$WORK/trace.lap" >/dev/null
    for _ in 1 2 3; do
        start=$(date +%s%N)
        "$BUILD/nanolap" export --format "$1" "$WORK/trace.lap" -o "$WORK/export" 2>/dev/null
        ns=$(($(date +%s%N) - start))
        best=$((best && best < ns ? best : ns))
        rm "$WORK/export"
    done
    awk -v what="$1, $2" -v count="$3" -v ns=$best -v unit="$4" -v least="$5" 'BEGIN {
        rate = count * 1000 / ns
        printf "export, %s\t%.2f M %s/s\tat least %s\t%s\n", what, rate, unit, least,
            (rate >= least ? "ok" : "MISSED") }'
}

for format in csv perfetto; do
    for shape in plain handoffs counters; do
        rate $format $shape 2000000 events 10
    done
done
for format in perfetto folded callgrind; do
    rate $format regions 4000000 events 10
done
# A transaction of N events has its own row and N - 1 segments.
rate sqlite plain 1000000 rows 1
