#!/bin/bash
# What probes that are off cost the demo, against a build with -DNANOLAP_DISABLE.
#
# Where the linker puts each function moves the time by more than the probes do. So both are built
# in many layouts and run in pairs, back to back. The result is the median of the layouts' medians.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
layouts=${LAYOUTS:-100} passes=${PASSES:-11}

for build in off disabled; do
    mkdir -p "$WORK/$build"
    (cd "$WORK/$build" && "${CC:-cc}" -O2 -D_GNU_SOURCE -I "$root/probes" \
        $([ $build = off ] || echo -DNANOLAP_DISABLE) -c "$root"/bench/gateway/*.c)
done

for layout in $(seq "$layouts"); do
    RANDOM=$layout
    objects=()
    for source in "$root"/bench/gateway/*.c; do
        name=$(basename "$source" .c)
        echo ".text; .skip $((RANDOM % 64 * 16 + 16)); .section .note.GNU-stack,\"\",%progbits" \
            >"$WORK/gap-$name.s"
        objects+=("../gap-$name.s" "$name.o")
    done
    for build in off disabled; do
        (cd "$WORK/$build" && "${CC:-cc}" "${objects[@]}" -pthread -o "gateway-$layout")
    done
done

round_ns() { # build, layout
    "$WORK/$1/gateway-$2" --rounds --seconds 0.015
}

layout_percent() {
    for pass in $(seq "$passes"); do
        # The builds take turns to go first.
        ((pass % 2)) || disabled=$(round_ns disabled "$1")
        off=$(round_ns off "$1")
        ((pass % 2 == 0)) || disabled=$(round_ns disabled "$1")
        echo "$off $disabled"
    done | awk '{ printf "%.4f\n", 100 * ($1 / $2 - 1) }' | sort -n | sed -n "$((passes / 2 + 1))p"
}

for layout in $(seq "$layouts"); do layout_percent "$layout"; done | sort -n | awk '
    function at(part) { return percent[int(part * (NR - 1)) + 1] }
    { percent[NR] = $1 }
    END {
        # The ranks that bound a median with 95% confidence.
        reach = 0.98 / sqrt(NR)
        printf "probes off, on the demo\t%.2f%% (%.2f to %.2f)\tunder 0.5%%\t%s\n",
            at(0.5), at(0.5 - reach), at(0.5 + reach), at(0.5) < 0.5 ? "ok" : "MISSED"
    }'
