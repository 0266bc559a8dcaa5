#!/bin/bash
# What probes that are off cost the demo, against a build with -DNANOLAP_DISABLE.
#
# Where the linker puts each function moves the time by more than the probes do. So both are built
# in several layouts, each layout gives its best round, and the layouts' ratios are averaged.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
layouts=${LAYOUTS:-16} passes=${PASSES:-12}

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

for _ in $(seq "$passes"); do
    for layout in $(seq "$layouts"); do
        for build in off disabled; do
            echo "$layout $build $("$WORK/$build/gateway-$layout" --rounds --seconds 0.1)"
        done
    done
done | awk -v layouts="$layouts" '
    !(($1, $2) in best) || $3 < best[$1, $2] { best[$1, $2] = $3 }
    END {
        for (layout = 1; layout <= layouts; layout++) {
            percent = 100 * (best[layout, "off"] / best[layout, "disabled"] - 1)
            sum += percent; squares += percent ^ 2; ns += best[layout, "disabled"] / layouts
        }
        mean = sum / layouts
        error = sqrt((squares / layouts - mean ^ 2) / (layouts - 1))
        printf "probes off, on the demo\t%.2f%% (standard error %.2f) of %.0f ns\tunder 0.5%%\t%s\n",
            mean, error, ns, mean < 0.5 ? "ok" : "MISSED"
    }'
