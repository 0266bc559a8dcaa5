#!/bin/bash
# Records `./host_signals doom` COUNT times, each killed at another moment, and prints how many
# traces hold every transaction that was finished, once and in order, and nothing that was not begun.
set -euo pipefail
count=$1 exact=0 RANDOM=1

for _ in $(seq "$count"); do
    rm -f killed.lap
    status=0
    nanolap record -o killed.lap -- ./host_signals doom $((RANDOM * 15)) 2>/dev/null || status=$?
    [ $status = 137 ] && nanolap txns --csv killed.lap 2>/dev/null |
        awk -F, -v whole=$(($(od -An -td8 progress))) '
            $5 == "step" && $9 != seen++ { exit wrong = 1 }
            END { exit wrong || seen < whole || seen > whole + 1 }' && exact=$((exact + 1))
done
echo $exact
