#!/bin/bash
# What nanolap costs a real program, and whether it says the right things about it.
set -euo pipefail
here=$(realpath "$(dirname "$0")/../redis")
REDIS=${REDIS:-$BUILD/redis}
"$here/build" "$REDIS"
source "$here/server.sh"
cd "$WORK"
nanolap() { "$BUILD/nanolap" "$@"; }
check() { printf '%s\t%s\t%s\t%s\n' "$1" "$2" "$3" "$([ "$2" = "$3" ] && echo ok || echo MISSED)"; }

counts() {
    for depth in 1 16; do
        record counted probed
        load counted -t get,set -n 100000 -P $depth >/dev/null
        cli counted info commandstats >stats
        stop_all
        for command in get set; do
            check "$command at -P $depth, against INFO commandstats" \
                "$(nanolap report counted.lap --json --where "tag(command) == '$command'" | jq .transactions)" \
                "$(sed -n "s/^cmdstat_$command:calls=\([0-9]*\).*/\1/p" stats)"
        done
    done
}

# These disturb a server that is under light load.
sleeps() { load why -c 1 -n 20000 -t get; cli why -r 300 debug sleep 0.001; }
loops() { load why -c 1 -n 20000 -t get; cli why -r 300 eval 'for i = 1, 50000 do end' 0; }
neighbour() {
    taskset -c $server_cpu timeout 60 sh -c 'while :; do :; done' &
    local busy=$!
    # A server that sleeps between requests is delayed as it wakes, outside any transaction. With
    # two clients it never sleeps.
    load why -c 2 -n 5000 eval 'for i = 1, 40000 do end' 0
    kill $busy
}
saves() {
    cli why bgsave
    # The child is not to be a busy neighbour too.
    taskset -pc $client_cpu "$(pgrep -P "$(cat why.pid)")"
    load why -c 1 -n 20000 -r 300000 mset $(printf 'key:__rand_int__ x %.0s' $(seq 10))
}

# Attaches to a server that already has its keys, so that making them is not in the recording.
record_filled() {
    start why probed "$BUILD/nanolap" run --
    load why -n 600000 -r 300000 -P 64 -d 100 -t set >/dev/null
    nanolap record -o why.lap -p "$(cat why.pid)" 2>>why.log &
    for _ in $(seq 200); do
        nanolap probes -p "$(cat why.pid)" --json | jq -e 'all(.enabled)' >/dev/null && return
        sleep 0.05
    done
    return 1
}

causes() {
    for pair in sleeps:blocked loops:on_cpu neighbour:preempted saves:page_fault; do
        if [ "${pair%:*}" = saves ]; then record_filled; else record why probed; fi
        ${pair%:*} >/dev/null
        stop_all
        check "why, with ${pair%:*}" "$(nanolap why why.lap --json |
            jq -r '(.overall // .routes[0]).segments[0].cause')" "${pair#*:}"
    done
    rm -f dump.rdb
}

comparisons() {
    for run in 1 2 3 4 5; do
        for side in base:probed same:probed slowed:slowed; do
            record "${side%:*}$run" "${side#*:}"
            load "${side%:*}$run" -c 1 -n 5000 -t get,set >/dev/null
            stop_all
        done
    done
    nanolap baseline -o base.base --by 'tag(command)' base?.lap 2>/dev/null
    for pair in same:0 slowed:1; do
        status=0
        nanolap compare -b base.base "${pair%:*}"?.lap --json >compared 2>/dev/null || status=$?
        check "compare's status, ${pair%:*} build" $status "${pair#*:}"
    done
    check "compare's first finding, slowed build" \
        "$(jq -r '.failures[0] // ""' compared | sed -E 's/^p50 of (.*) on route (\w+):.*/\2: \1/')" \
        "set: command -> executed"
}

# Short runs against each server in turn. A second plain server shows the noise.
throughput() {
    start plain plain
    start again plain
    start off probed "$BUILD/nanolap" run --
    record on probed
    for depth in 1 16; do
        for round in $(seq "${ROUNDS:-61}"); do
            for name in $(shuf -e plain again off on); do
                begun=$EPOCHREALTIME
                load "$name" -t get,set -n $((depth == 1 ? 15000 : 96000)) -P $depth >/dev/null
                echo "$round $name $begun $EPOCHREALTIME"
            done
        done >times
        for name in again off on; do
            awk -v name=$name '{ took[$1, $2] = $4 - $3; rounds = $1 } END {
                for (i = 1; i <= rounds; i++) print 100 * (1 - took[i, "plain"] / took[i, name]) }' times |
                sort -g | awk -v name=$name -v depth=$depth -f "$here/loss.awk"
        done
    done
    stop_all
}

for part in ${PARTS:-counts causes comparisons throughput}; do $part; done
