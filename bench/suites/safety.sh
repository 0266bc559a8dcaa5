#!/bin/bash
# The guarantees of docs/guarantees.md at full size, on the programs that the tests run at a small one.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
source "$root/bench/figure.sh"
PATH=$BUILD:$PATH
cd "$WORK"
trap '[ $? = 0 ] || tail -3 told >&2' EXIT
for name in host_steps host_threads host_signals; do
    "${CC:-cc}" -O2 -D_GNU_SOURCE -pthread -I "$root/probes" "$root/tests/programs/$name.c" -o $name
done

exactly() { # what, measured, expected, remark
    printf '%s\t%s\t%s\t%s\n' "$1" "$2${4:+ $4}" "exactly $3" "$([ "$2" = "$3" ] && echo ok || echo MISSED)"
}

record() {
    nanolap record "$@" >/dev/null 2>told
    nanolap report --json nanolap.lap >report.json
}

told() { # the sum of what the host told under this name
    awk -v what="$1" '$1 == what { sum += $2 } END { printf "%.0f\n", sum }' told
}

reported() { # the report's first whole number of this name
    grep -o "\"$1\": [0-9]*" report.json | sed -n '1s/.* //p'
}

accounted() { # what
    exactly "$1: stored + lost" $(($(reported events) + $(reported lost_events))) "$(told fired)" \
        "($(reported lost_events) lost)"
}

kills() {
    exactly "kills with nothing missing or doubled" "$("$root/tests/programs/host_kills.sh" 1000)" 1000
}

signals() {
    record -- ./host_signals storm 33400000
    accounted "100 M events, 50 kHz signals"
    printf 'signals handled meanwhile\t%s in %s ms\t-\tok\n' "$(told signals)" \
        $(($(reported duration_ns) / 1000000))
}

memory_kib() {
    echo $(($(told host_kib) + $(told recorder_kib)))
}

threads() {
    record -- ./host_threads short 10000
    local before=$(memory_kib)
    record -- ./host_threads short 100000
    accounted "100,000 short threads"
    exactly "100,000 short threads: kept apart" "$(reported threads)" 100000
    figure "100,000 short threads: memory over 10,000" $(($(memory_kib) - before)) 2048 KiB
    record -- ./host_threads live 1000
    exactly "1,000 live threads: stored" "$(reported events)" "$(told fired)"
    local recorder_kib=$(told recorder_kib) host_kib=$(told host_kib)
    ./host_threads live 1000 >/dev/null 2>told
    figure "1,000 live threads: memory added to the host" $((host_kib - $(told host_kib))) 2048 KiB
    record -- ./host_threads live 100
    figure "1,000 live threads: recorder's memory over 100" $((recorder_kib - $(told recorder_kib))) \
        2048 KiB
}

flood() {
    record -- ./host_threads flood 10000000
    accounted "three floods, collector stopped"
    exactly "a quiet thread's events stored meanwhile" "$(reported quiet)" 1000
}

# A time namespace puts the kernel's clock two or three seconds short of 2^48 ns.
wrap() {
    local wrap_ms=281474976 steps=(tell_clock) now_ms
    now_ms=$(./host_steps tell_clock 2>&1 | cut -d' ' -f2)
    local shifted=(unshare -rT --monotonic $(((wrap_ms - now_ms) / 1000 - 2)))
    "${shifted[@]}" true 2>/dev/null || { printf 'a wrapping clock\tno time namespaces here\t-\tok\n'; return; }
    for _ in $(seq 40); do steps+=(begin sleep=100 end); done
    "${shifted[@]}" nanolap record --clock kernel -- ./host_steps "${steps[@]}" tell_clock 2>told
    exactly "wraps of the clock's stored bits" \
        "$(awk -v wrap=$wrap_ms '$1 == "clock_ms" { sides += ($2 > wrap) == seen++ } END { print sides - 1 }' told)" 1
    exactly "100 ms sleeps measured rightly across it" "$(nanolap txns --json nanolap.lap \
        --where 'total >= 99ms && total < 1s' | wc -l)" 40
}

# Pairs of runs, with and without the runtime preloaded; the median difference.
delay() {
    local ms
    ms=$({ nanolap record -- bash -c 'for _ in $(seq 501); do
               a=$EPOCHREALTIME; LD_PRELOAD= /bin/true; b=$EPOCHREALTIME; /bin/true
               echo ${a/[.,]} ${b/[.,]} ${EPOCHREALTIME/[.,]}
           done' 2>/dev/null || true; } | awk '{ print $3 - $2 - ($2 - $1) }' | sort -n |
        awk 'NR == 251 { print $1 / 1000 }')
    figure "delay for a process with no probes" "${ms:?}" 2 ms
}

for part in ${PARTS:-kills signals threads flood wrap delay}; do $part; done
