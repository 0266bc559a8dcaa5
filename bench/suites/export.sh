#!/bin/bash
# How fast a made-up trace is exported.
set -euo pipefail

rate() { # format, events, unit, least millions a second
    local start end count=$2
    "$BUILD/bench/generate" plain "$2" "$WORK/trace.lap" >/dev/null
    start=$(date +%s%N)
    "$BUILD/nanolap" export --format "$1" "$WORK/trace.lap" -o "$WORK/export"
    end=$(date +%s%N)
    rm "$WORK/export"
    awk -v what="$1" -v count="$count" -v ns=$((end - start)) -v unit="$3" -v least="$4" 'BEGIN {
        rate = count * 1000 / ns
        printf "export, %s\t%.2f M %s/s\tat least %s\t%s\n", what, rate, unit, least,
            (rate >= least ? "ok" : "MISSED") }'
}

rate csv 2000000 events 10
rate perfetto 2000000 events 10
# A transaction of N events has its own row and N - 1 segments.
rate sqlite 1000000 rows 1
