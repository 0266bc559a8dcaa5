#!/bin/bash
# The size of the HTML report for 10 M transactions, the time to write it, and the time to open it.
set -euo pipefail
source "$(dirname "$0")/../figure.sh"
chromium=$(realpath "$(dirname "$0")/../../tests/browser/chromium")

median_of_three() {
    for _ in 1 2 3; do "$@"; done | sort -n | sed -n 2p
}

# A comparison of single runs ends with status 3.
seconds() {
    local TIMEFORMAT=%R
    { time "$BUILD/nanolap" "$@" >/dev/null 2>&1 || [ $? = 3 ]; } 2>&1
}

# From the request for the file until its charts are drawn and its layout is done.
open_ms() {
    (cd "$WORK" && "$chromium" --window-size=1280,900 --dump-dom timed.html 2>/dev/null) |
        sed -n 's/.*<body data-ms="\([0-9.]*\)".*/\1/p'
}

measure() { # name, nanolap's arguments
    local name=$1 text page
    shift
    text=$(median_of_three seconds "$@")
    page=$(median_of_three seconds "$@" --html "$WORK/page.html")
    figure "HTML report, writing, $name" "$(awk "BEGIN { print $page / $text }")" 3 "text reports"
    figure "HTML report, size, $name" "$(wc -c <"$WORK/page.html")e-6" 3 MB
    cat "$WORK/page.html" - >"$WORK/timed.html" <<<'<script>
        document.body.getBoundingClientRect(); document.body.dataset.ms = performance.now()</script>'
    figure "HTML report, opening, $name" "$(median_of_three open_ms)" 1000 ms
}

trace=$WORK/trace.lap
for shape in routes:58e6 handoffs:72e6 plain:62e6; do
    "$BUILD/bench/generate" "${shape%:*}" "${shape#*:}" "$trace" >/dev/null
    measure "${shape%:*}" report "$trace"
done
measure comparison compare -b "$trace" "$trace"
