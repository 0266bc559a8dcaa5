#!/bin/bash
# Each call of nanolap_session.h, as the median of 41; and how fast timelines reach a callback, with a
# file too, in the CPU time of all the session's threads.
set -euo pipefail
source "$(dirname "$0")/../figure.sh"
cd "$WORK"
"$BUILD/bench/library" >figures
measured() { awk -v name="$1" '$1 == name { print $2 }' figures; }

while read -r name most unit; do
    figure "nanolap_$name()" "$(measured "$name")" "$most" "$unit"
done <<'END'
listen 1000 us
start 20000 us
stop 20000 us
flush 1000 us
snapshot 2000 us
statistics 100 us
enable 1000 us
disable 1000 us
prepare_thread 100 ns
error 100 ns
counter 100 ns
os_state 100 ns
END
awk -v rate="$(measured rate)" 'BEGIN {
    printf "timelines to a callback\t%.1f M events/s\tat least 30\t%s\n", rate,
        (rate >= 30 ? "ok" : "MISSED") }'
