#!/bin/bash
# The speed and memory of `tree` and `regions` on made-up traces, from the median of three runs.
set -euo pipefail

measure() { # arguments of nanolap; sets seconds (of CPU time) and mib
    local line
    line=$(for _ in 1 2 3; do
        /usr/bin/time -f '%U %S %M' "$BUILD/nanolap" "$@" "$WORK/trace.lap" 2>&1 >/dev/null |
            awk '{ line = $1 + $2 " " $3 / 1024 } END { print line }'
    done | sort -n | sed -n 2p)
    read -r seconds mib <<<"$line"
}

verdict() { # what, measured, unit, "least" or "most", target
    awk -v what="$1" -v measured="$2" -v unit="$3" -v side="$4" -v target="$5" 'BEGIN {
        ok = side == "least" ? measured >= target : measured <= target
        printf "%s\t%.1f %s\tat %s %s\t%s\n", what, measured, unit, side, target, ok ? "ok" : "MISSED" }'
}

millions=100
for shape in regions deep; do
    "$BUILD/bench/generate" "$shape" ${millions}e6 "$WORK/trace.lap" >/dev/null
    measure tree
    verdict "tree, $shape" "$(awk "BEGIN { print $millions / $seconds }")" "M events/s" least 50
    verdict "tree memory, $shape, $millions M events" "$mib" MiB most 32
    measure regions
    verdict "regions, $shape" "$(awk "BEGIN { print $millions / $seconds }")" "M events/s" least 10
done

"$BUILD/bench/generate" wide 12e6 "$WORK/trace.lap" >/dev/null
measure tree --json
verdict "tree --json, a million nodes" "$seconds" s most 5
verdict "tree memory, a million nodes" "$mib" MiB most 512
nodes=$("$BUILD/nanolap" tree --json "$WORK/trace.lap" | grep -c '^{"id"')
verdict "nodes printed" "${nodes}e-6" M least 1
