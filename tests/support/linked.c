#include "tests/support/linked.h"

void build_linked(const char *name)
{
    build_program(name, "${NANOLAP_SANITIZE:+-fsanitize=$NANOLAP_SANITIZE} -L \"$NANOLAP_BUILD\" "
                        "-Wl,-rpath,\"$NANOLAP_BUILD\" -lnanolap");
}

void assert_whole_trace(const char *path, double transactions)
{
    json_t *report = sh_json("nanolap report --json %s 2>warnings", path);
    cr_assert_eq(number_at(report, "transactions"), transactions, "%.0f transactions, not %.0f",
                 number_at(report, "transactions"), transactions);
    cr_assert_eq(number_at(report, "lost_events"), 0);
    sh_ok("! grep -E 'cut short|damaged' warnings");
}
