#!/bin/bash
# The size of made-up traces, and the elapsed time and memory that it takes to report on them.
set -euo pipefail
source "$(dirname "$0")/../figure.sh"

generate() { # shape, events; sets events, bytes_each and encode_ns
    local line bytes
    line=$("$BUILD/bench/generate" "$1" "$2" "$WORK/trace.lap")
    read -r events bytes encode_ns <<<"$line"
    bytes_each=$(awk "BEGIN { print $bytes / $events }")
}

analyse() { # arguments of nanolap; sets ns, reads, mib and cpu_ns
    local line
    line=$("$BUILD/bench/analyse" "$events" "$BUILD/nanolap" "$@" "$WORK/trace.lap" 2>"$WORK/log") ||
        { cat "$WORK/log" >&2; exit 1; }
    read -r ns reads mib cpu_ns <<<"$line"
}

for shape in plain scoped handoffs backlog threads routes long payloads; do
    for millions in 10 100; do
        generate $shape ${millions}e6
        analyse report
        figure "report time, $shape, $millions M events" "$reads" 1.1 \
            "clock reads an event ($ns ns; CPU $cpu_ns ns)"
        figure "report memory, $shape, $millions M events" "$mib" 64 MiB
    done
    figure "encoding, $shape" "$encode_ns" 4 "ns an event"
    # Random values do not compress, so that shape has no target for its size.
    [ $shape = payloads ] || figure "disk, $shape" "$bytes_each" 2 "bytes an event"
done

generate plain 10e6
plain_bytes=$bytes_each
for shape in topdown counters; do
    generate $shape 10e6
    analyse report
    figure "report time, $shape (six)" "$ns" 100 "ns an event (CPU $cpu_ns ns)"
done
figure "disk, six counters" "$(awk "BEGIN { print ($bytes_each - $plain_bytes) / 6 }")" 2.5 \
    "bytes a counter"

tiny() { # arguments of nanolap
    rm -f "$WORK/out"
    analyse "$@"
    figure "tiny trace, ${*//$WORK\//}" "$(awk "BEGIN { print $ns * $events / 1e6 }")" 20 ms
}

generate topdown 100
for command in report txns why probes; do
    tiny $command
    tiny $command --json
done
tiny report --html "$WORK/out"
tiny baseline -o "$WORK/out"
generate regions 100
for command in tree regions advise; do
    tiny $command
done
for format in callgrind perfetto folded csv sqlite cubex; do
    tiny export --format $format -o "$WORK/out"
done
