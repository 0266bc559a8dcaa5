#!/bin/bash
# How often `why` puts a seeded fault first, on real recordings; and its speed.
set -euo pipefail
. "$(dirname "$0")/../figure.sh"
faults=${FAULTS:-60}

right=0
for seed in $(seq "$faults"); do
    seeded=$("$BUILD/nanolap" record -o "$WORK/trace.lap" -- "$BUILD/bench/faults" "$seed" 2>/dev/null)
    found=$("$BUILD/nanolap" why "$WORK/trace.lap" --json |
        sed -nE 's/^\{.*"segments": \[\{"from": "(\w+)", "to": "(\w+)", "share": [^,]+, "cause": "(\w+)".*/\1 \2 \3/p')
    if [[ $found && $seeded == "$found "* ]]; then
        right=$((right + 1))
    else
        echo "why: seed $seed was '$seeded', and '$found' came first" >&2
    fi
done
figure "why, wrong segment or cause first, of $faults seeded faults" \
    "$(awk "BEGIN { print 100 - 100 * $right / $faults }")" 5 %

seconds() { # elapsed and CPU time, of the middle one of three runs
    local TIMEFORMAT='%R %U %S'
    for _ in 1 2 3; do
        { time "$BUILD/nanolap" "$1" "$WORK/trace.lap" &>/dev/null; } 2>&1 | awk '{ print $1, $2 + $3 }'
    done | sort -n | sed -n 2p
}

# A report uses two cores and `why` one, so the two ratios differ.
speed() {
    read -r why_elapsed why_cpu < <(seconds why)
    read -r report_elapsed report_cpu < <(seconds report)
    figure "why, $1, elapsed" "$(awk "BEGIN { print $why_elapsed / $report_elapsed }")" 3 "times a report"
    figure "why, $1, CPU" "$(awk "BEGIN { print $why_cpu / $report_cpu }")" 3 "times a report"
}

for shape in plain handoffs routes long counters; do
    "$BUILD/bench/generate" $shape 20e6 "$WORK/trace.lap" >/dev/null
    speed $shape
done
"$BUILD/nanolap" record -o "$WORK/trace.lap" -- "$BUILD/bench/rapid" 2>/dev/null
speed "recorded hand-offs"
