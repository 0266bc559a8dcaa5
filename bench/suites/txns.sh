#!/bin/bash
# How fast `txns` prints made-up traces, in CPU time, from the median of three runs.
set -euo pipefail
millions=10

cpu_seconds() {
    local TIMEFORMAT='%U %S'
    { time "$BUILD/nanolap" txns "$WORK/trace.lap" "$@" >/dev/null; } 2>&1 | awk '{ print $1 + $2 }'
}

for shape in plain handoffs payloads; do
    "$BUILD/bench/generate" $shape ${millions}e6 "$WORK/trace.lap" >/dev/null
    for form in "" --json --csv "--slowest 10"; do
        for _ in 1 2 3; do cpu_seconds $form; done | sort -n |
            awk -v what="txns${form:+ $form}, $shape" -v millions=$millions 'NR == 2 {
                rate = millions / $1
                printf "%s\t%.1f M events/s\tat least 10\t%s\n", what, rate,
                    (rate >= 10 ? "ok" : "MISSED") }'
    done
done
