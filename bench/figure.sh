# For the suites to source: prints a line for a figure that has an upper limit.
figure() { # what, measured, most, unit
    awk -v what="$1" -v measured="$2" -v most="$3" -v unit="$4" 'BEGIN {
        printf "%s\t%.2f %s\tat most %s\t%s\n", what, measured, unit, most,
            measured <= most ? "ok" : "MISSED" }'
}
