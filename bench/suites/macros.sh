#!/bin/bash
# Every macro: off, on, with cold caches, without patching, and on each slower path.
set -euo pipefail

show() { # how, program, options for record...
    local how=$1 program=$BUILD/bench/$2
    shift 2
    if [[ $how == off* ]]; then
        "$program"
    else
        "$BUILD/nanolap" record -o /dev/null "$@" -- "$program" 2>/dev/null
    fi | awk -v how="$how" '{ printf "%s, %s\t%.2f clock reads; cold %.2f\t-\t-\n", $1, how, $2, $3 }'
}

show off macros
show "off, no patching" macros-no-patch
show on macros
show "on, no patching" macros-no-patch
show "on, --fence" macros --fence
show "on, --clock kernel" macros --clock kernel
