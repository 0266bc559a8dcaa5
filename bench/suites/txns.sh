#!/bin/bash
# How fast `txns` prints made-up traces, in elapsed time.
set -euo pipefail
events=5e6

for shape in plain handoffs payloads topdown; do
    "$BUILD/bench/generate" $shape $events "$WORK/trace.lap" >/dev/null
    for form in "" --json --csv "--slowest 10"; do
        "$BUILD/bench/analyse" $events "$BUILD/nanolap" txns "$WORK/trace.lap" $form |
            awk -v what="txns${form:+ $form}, $shape" '{
                printf "%s\t%.1f M events/s\tat least 10\t%s\n", what, 1e3 / $1,
                    ($1 <= 100 ? "ok" : "MISSED") }'
    done
done
