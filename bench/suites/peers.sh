#!/bin/bash
# The measures of probe.sh for LTTng-UST and Tracy, where they are installed. TRACY names the prefix
# that holds Tracy's include/ and lib/.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
flags=(-O2 -D_GNU_SOURCE -I "$root" -pthread)
measures=(sustained tail cold frozen first plain=1)

show() {
    awk -v peer="$1" 'BEGIN {
        what["sustained"] = "probe on, sustained\t%.2f clock reads"
        what["tail"] = "p99.9 of a pair\t%.2f times two clock reads"
        what["cold"] = "a pair with cold caches\t%.2f times two clock reads"
        what["frozen"] = "every cache and the TLB cold\t%.2f times two clock reads"
        what["first"] = "a thread'\''s first pair, p99\t%.2f us"
        what["plain=1"] = "flat out for a second, stored or not\t%.0f M events/s" }
        { printf peer ": " what[$1] "\t-\t-\n", $2 }'
}

lttng_run() {
    "${CC:-cc}" "${flags[@]}" -DPEER='"bench/probe/lttng.h"' "$root/bench/probe/cost.c" \
        -llttng-ust -ldl -o "$WORK/lttng"
    export LTTNG_HOME=$WORK
    lttng-sessiond --no-kernel --quiet &
    daemon=$!
    trap 'kill $daemon; wait $daemon' EXIT
    for _ in $(seq 100); do lttng -n list >/dev/null 2>&1 && break || sleep 0.05; done
    {
        lttng -n create cost --output "$WORK/lttng-trace"
        lttng -n enable-channel -u --subbuf-size 4M --num-subbuf 8 ring
        lttng -n enable-event -u -c ring 'cost:*'
        lttng -n start
    } >/dev/null
    "$WORK/lttng" "${measures[@]}" | show LTTng
    lttng -n destroy >/dev/null
}

# The packaged client always announces itself by broadcast, so it gets a network of its own that
# has nothing but loopback.
tracy_run() {
    "${CXX:-c++}" -x c++ "${flags[@]}" -DPEER='"bench/probe/tracy.h"' -I "$TRACY/include/tracy" \
        "$root/bench/probe/cost.c" -L "$TRACY/lib" -Wl,-rpath,"$TRACY/lib" -lTracyClient \
        -o "$WORK/tracy"
    for measure in "${measures[@]}"; do
        TRACY_ONLY_LOCALHOST=1 TRACY_ONLY_IPV4=1 TRACY_NO_SYS_TRACE=1 unshare -rn \
            sh -c 'ip link set lo up && exec "$@"' sh "$WORK/tracy" "$measure"
    done | show Tracy
}

if command -v lttng-sessiond >/dev/null && ! lttng -n list >/dev/null 2>&1; then
    (lttng_run)
else
    printf 'LTTng\tskipped: needs lttng-tools and liblttng-ust-dev, and no daemon running\t-\t-\n'
fi
if [ -d "${TRACY:=${CONDA_PREFIX:-/usr}}/include/tracy" ]; then
    tracy_run
else
    printf 'Tracy\tskipped: install tracy-profiler-client, and set TRACY to its prefix\t-\t-\n'
fi
