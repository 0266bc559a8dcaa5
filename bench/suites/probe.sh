#!/bin/bash
# A probe's cost, with the collector running and writing; its loss-free rate; its bytes on disk.
set -euo pipefail
source "$(dirname "$0")/../figure.sh"
trace=$WORK/trace.lap

record() {
    rm -f "$trace"
    "$BUILD/nanolap" record -o "$trace" -- "$@" 2>"$WORK/said"
}

cost() {
    record "$BUILD/bench/cost" "$1" | cut -d' ' -f2
    ! grep 'lost' "$WORK/said" >&2 # a dropped event is cheaper than a stored one
}

sustained=$(cost sustained) tail=$(cost tail) cold=$(cost cold) first=$(cost first)
figure "probe on, sustained" "$sustained" 1.15 "clock reads"
figure "p99.9 of a pair" "$tail" 2 "times two clock reads"
figure "a pair with cold caches" "$cold" 2 "times two clock reads"
printf 'a pair with every cache and the TLB cold\t%.2f times two clock reads\t-\t-\n' "$(cost frozen)"
figure "a thread's first pair, p99" "$first" 2 us

for kind in plain data; do
    for _ in 1 2 3 4 5; do
        echo "$(record "$BUILD/bench/cost" $kind=5) $(grep -c lost "$WORK/said")"
    done | awk -v kind=$kind '{ rate += $2 / 5; whole += !$3 } END {
        printf "flat out, %s probes\t%d of 5 runs lost nothing, at %.0f M events/s\t4 of 5\t%s\n",
            kind, whole, rate, (whole >= 4 ? "ok" : "MISSED") }'
done

record "$BUILD/bench/uneven"
events=$("$BUILD/nanolap" report --json "$trace" | grep -o '"events": *[0-9]*' | grep -o '[0-9]*$')
figure "disk, on uneven work" "$(awk "BEGIN { print $(stat -c %s "$trace") / $events }")" 2 \
    "bytes an event"
