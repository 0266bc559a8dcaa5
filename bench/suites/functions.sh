#!/bin/bash
# What a call costs under -finstrument-functions.
set -euo pipefail
source "$(dirname "$0")/../figure.sh"
program=$BUILD/bench/functions

read -r hooks region < <("$BUILD/nanolap" record -o /dev/null -- "$program" 2>/dev/null)
figure "an instrumented call, on" "$(awk "BEGIN { print $hooks / $region }")" 1.5 regions
read -r off _ < <("$BUILD/nanolap" run -- "$program")
read -r alone _ < <("$program")
printf 'an instrumented call, %s\t%s pairs of clock reads\t-\t-\n' \
    on "$hooks" off "$off" "without nanolap" "$alone"
