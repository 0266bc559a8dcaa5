#!/bin/bash
# Live timelines at 30 M events/s, with all of nanolap on one core; and memory over a soak, which
# lasts SOAK_SECONDS (0 leaves it out).
set -euo pipefail
source "$(dirname "$0")/../figure.sh"
nanolap=$BUILD/nanolap paced=$BUILD/bench/paced
read -r ours theirs < <(taskset -cp $$ | sed 's/.*: //' | tr , '\n' |
    awk -F - '{ for (cpu = $1; cpu <= $NF; cpu++) printf "%d ", cpu } END { print "" }' |
    cut -d ' ' -f 1,2)

keeps_up() { # what, shape, arguments of nanolap
    local what=$1 shape=$2 pid user system TIMEFORMAT='%U %S'
    shift 2
    taskset -c "${theirs:-$ours}" "$nanolap" run -- "$paced" 30 3 $shape &
    pid=$!
    read -r user system < <({
        time taskset -c "$ours" "$nanolap" "$@" --collector-cpu "$ours" -p $pid \
            -o "$WORK/t.lap" &>/dev/null
    } 2>&1)
    wait $pid
    read -r events lost < <("$nanolap" report --json "$WORK/t.lap" | jq -r '"\(.events) \(.lost_events)"')
    figure "$what, CPU" "$(awk "BEGIN { print ($user + $system) * 1e9 / $events }")" 33.3 \
        "ns an event"
    figure "$what, lost at 30 M/s" "$lost" 0 "events (collected $events)"
}

keeps_up top "" top
keeps_up "top, hand-offs" handoff top
keeps_up "--keep" "" record --keep 'total > 1ms'
keeps_up "--keep, hand-offs" handoff record --keep 'total > 1ms'
keeps_up "--max-size" "" record --max-size 64M

seconds=${SOAK_SECONDS:-600}
[ "$seconds" -gt 0 ] || exit 0
own_mib() { awk '/^RssAnon/ { print $2 / 1024 }' "/proc/$1/status"; }
"$nanolap" top --json --by 'data(decoded) % 3' --openmetrics "$WORK/top.prom" \
    -- "$paced" 0.5 "$seconds" handoff >/dev/null &
top=$!
"$nanolap" record --keep 'total > 1ms' --max-size 4M -o "$WORK/f.lap" \
    --openmetrics "$WORK/record.prom" -- "$paced" 0.5 "$seconds" handoff 2>/dev/null &
record=$!
began=$EPOCHREALTIME
for turn in $(seq 59); do
    sleep "$(awk "BEGIN { left = $began + $turn * $seconds / 60 - $EPOCHREALTIME; print (left > 0 ? left : 0) }")"
    echo "$(own_mib $top) $(own_mib $record) $(du -cb "$WORK"/f.lap* | tail -1 | cut -f 1)"
done >"$WORK/samples"
wait $top $record

# The recorder's history swells whenever it falls behind, so single samples say little.
median() { sed -n "$2p" "$WORK/samples" | cut -d ' ' -f "$1" | sort -n | sed -n 6p; }
growth() { # what, column
    local early late
    early=$(median "$2" 7,17) late=$(median "$2" 49,59)
    figure "$1, growth over $seconds s" "$(awk "BEGIN { print $late - $early }")" 2 "MiB (from $early)"
}
growth top 1
growth --keep 2
figure "--max-size 4M, most on disk" \
    "$(awk '$3 > most { most = $3 } END { print most / 2^20 }' "$WORK/samples")" 4 MiB
