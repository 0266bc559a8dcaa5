# For scripts to source, in a scratch folder. $REDIS holds what bench/redis/build made. Servers listen
# on a Unix socket only, on the first CPU; clients keep to the last.
server_cpu=0 client_cpu=$(($(nproc) - 1))
servers=()

cli() { "$REDIS/redis-cli" -s "$1.sock" "${@:2}"; }
load() { taskset -c $client_cpu "$REDIS/redis-benchmark" -s "$1.sock" --csv "${@:2}"; }

start() { # name, build, what to start it with...
    "${@:3}" taskset -c $server_cpu "$REDIS/redis-$2" --port 0 --unixsocket "$1.sock" --save '' \
        --enable-debug-command yes --logfile "$1.log" --pidfile "$1.pid" 2>>"$1.log" &
    servers+=("$1")
    for _ in $(seq 500); do cli "$1" ping >/dev/null 2>&1 && return || sleep 0.01; done
    cat "$1.log" >&2
    return 1
}

stop_all() {
    for name in "${servers[@]}"; do cli "$name" shutdown nosave >/dev/null 2>&1 || true; done
    servers=()
    wait
}
trap stop_all EXIT

record() { start "$1" "$2" "$BUILD/nanolap" record -o "$1.lap" "${@:3}" --; }
