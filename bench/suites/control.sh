#!/bin/bash
# How soon a toggle and an attachment take effect, and whether a host survives many toggles.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
source "$root/bench/figure.sh"
cd "$WORK"
trap 'touch stop; wait' EXIT
build() { "${CC:-cc}" -O1 -D_GNU_SOURCE -I "$root" -I "$root/probes" -pthread "$@"; }

awk 'BEGIN {
    print "#include <nanolap.h>"
    for (i = 0; i < 10000; i++)
        print (i % 10 ? "" : "void f" i "(void) {") "NANOLAP_PROBE(site" i ");" (i % 10 < 9 ? "" : "}")
}' >sites.c
build "$root/tests/programs/client.c" -o client
build "$root/tests/programs/service.c" -o service
build "$root/tests/programs/service.c" sites.c -o large

start() {
    rm -f stop
    "$BUILD/nanolap" run -- "$@" &
    pid=$!
    "$BUILD/nanolap" probes -p $pid >/dev/null
}
finish() { touch stop && wait $pid; }
toggle_ms() { ./client $pid toggle "$@" | awk '{ print $1 / 1000 }'; }

start ./service
figure "a toggle, median" "$(toggle_ms 1001 order_parsed)" 1 ms
# The whole command bounds the time to its first event.
for _ in $(seq 11); do
    begun=$EPOCHREALTIME
    "$BUILD/nanolap" record -p $pid -d 1ms -o first.lap 2>said
    grep -q 'recorded [1-9]' said && echo "$begun $EPOCHREALTIME" || echo 0 1
done | awk '{ print 1000 * ($2 - $1) }' | sort -n | sed -n 6p >ms
figure "all of 'record -p -d 1ms', with events stored" "$(cat ms)" 20 ms
finish

start ./large
figure "a toggle of one site among 10,000" "$(toggle_ms 101 site5000)" 1 ms
figure "a toggle of 10,000 sites" "$(toggle_ms 21 'site*')" 50 ms
finish

start ./service hard
"$BUILD/nanolap" record -p $pid -o /dev/null 2>/dev/null &
./client $pid toggle 100000 '*' >/dev/null
verdict=ok
finish || verdict=MISSED
printf '100,000 toggles under running threads\t%s\tno fault\t%s\n' \
    "$([ $verdict = ok ] && echo 'no fault' || echo 'the host failed')" $verdict
