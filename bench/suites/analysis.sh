#!/bin/bash
# The size of made-up traces, and the CPU time and memory that it takes to write and analyse them.
set -euo pipefail
source "$(dirname "$0")/../figure.sh"

generate() { # shape, events; sets bytes_each and encode_ns
    local line events bytes
    line=$("$BUILD/bench/generate" "$1" "$2" "$WORK/trace.lap")
    read -r events bytes encode_ns <<<"$line"
    bytes_each=$(awk "BEGIN { print $bytes / $events }")
}

analyse() { # sets ns, reads and mib from the median of three runs
    local line
    line=$(for _ in 1 2 3; do "$BUILD/bench/analyse" "$WORK/trace.lap"; done | sort -n | sed -n 2p)
    read -r ns reads mib <<<"$line"
}

for shape in plain handoffs threads routes long payloads; do
    for millions in 10 100; do
        generate $shape ${millions}e6
        analyse
        figure "analysis time, $shape, $millions M events" "$reads" 1.1 "clock reads an event"
        figure "analysis memory, $shape, $millions M events" "$mib" 64 MiB
    done
    figure "encoding, $shape" "$encode_ns" 4 "ns an event"
    # Random values do not compress, so that shape has no target for its size.
    [ $shape = payloads ] || figure "disk, $shape" "$bytes_each" 2 "bytes an event"
done

generate plain 10e6
plain_bytes=$bytes_each
generate counters 10e6
analyse
figure "analysis time, six counters" "$ns" 100 "ns an event"
figure "disk, six counters" "$(awk "BEGIN { print ($bytes_each - $plain_bytes) / 6 }")" 2.5 \
    "bytes a counter"
