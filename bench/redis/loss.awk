# From sorted percentages of throughput lost: their median, with its 95% interval.
function at(part) { return loss[int(part * (NR - 1)) + 1] }
{ loss[NR] = $1 }
END {
    reach = 0.98 / sqrt(NR)
    what = name == "again" ? "a second plain server" : name == "off" ? "probes off" : "recording"
    target = name == "off" ? "within noise" : name == "on" && depth == 1 ? "at most 2%" : "-"
    met = name == "off" ? at(0.5 - reach) <= 0.5 : at(0.5) <= 2
    printf "throughput lost at -P %d, %s\t%.1f%% (%.1f to %.1f)\t%s\t%s\n", depth, what, at(0.5),
        at(0.5 - reach), at(0.5 + reach), target, target == "-" ? "-" : met ? "ok" : "MISSED"
}
