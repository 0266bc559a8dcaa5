#!/bin/bash
# False alarms and detections of `compare`, on real recordings of five runs a side; and the size of
# the demo's baseline.
set -euo pipefail
. "$(dirname "$0")/../figure.sh"
trials=${TRIALS:-100}

record() { # name, command...
    "$BUILD/nanolap" record --repeat 5 -o "$WORK/$1.lap" -- "${@:2}" >/dev/null 2>&1
}

# Each trial has runs of its own, and records one side after the other, as a CI job would.
alarms=0 misses=0
for trial in $(seq "$trials"); do
    stage=$((trial % 5))
    record same "$BUILD/bench/stages"
    record base "$BUILD/bench/stages"
    record slower "$BUILD/bench/stages" $stage
    if ! said=$("$BUILD/nanolap" compare -b "$WORK/base.*.lap" "$WORK"/same.*.lap); then
        alarms=$((alarms + 1))
        echo "compare: trial $trial, unchanged: ${said%%$'\n\n'*}" >&2
    fi
    status=0
    said=$("$BUILD/nanolap" compare -b "$WORK/base.*.lap" "$WORK"/slower.*.lap --json) || status=$?
    if [[ $status != 1 || $said != *"of p$stage -> p$((stage + 1)) went"* ]]; then
        misses=$((misses + 1))
        echo "compare: trial $trial missed stage $stage" >&2
    fi
done
figure "compare, false alarms in $trials trials" "$(awk "BEGIN { print 100 * $alarms / $trials }")" 5 %
figure "compare, 15% more in one stage of five, missed in $trials trials" \
    "$(awk "BEGIN { print 100 * $misses / $trials }")" 5 %

record demo "$BUILD/bench/gateway"
"$BUILD/nanolap" baseline -o "$WORK/demo.base" "$WORK"/demo.*.lap 2>/dev/null
figure "baseline of five runs of the demo" "$(awk "BEGIN { print $(wc -c <"$WORK/demo.base") / 1000 }")" \
    200 KB
