# Prints ThreadSanitizer's reports, and fails if there are any. It leaves out those about a
# descriptor's number: our threads have tables of their own, and TSan takes them all for one.
function end_report() {
    if (report ~ /[^ \n]/ && report !~ /Location is file descriptor|#0 close /) {
        print report
        failed = 1
    }
    report = ""
}
/^=+$/ { end_report(); next }
{ report = report $0 "\n" }
END { end_report(); exit failed }
