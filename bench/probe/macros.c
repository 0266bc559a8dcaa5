/* Prints each macro's name, and what it costs in clock reads: in a loop, and with cold caches. */
#include <nanolap.h>
#include <unistd.h>

#include "bench/probe/timing.h"

enum { SHORT_SLICES = 41, SETTLE_US = 200000 };

static const char *volatile text = "HINCRBYFLOAT";

/* clang-format off */
SUBJECT(probe, NANOLAP_PROBE(a); NANOLAP_PROBE(b));
SUBJECT(begin_end, NANOLAP_BEGIN(c); NANOLAP_END(d));
SUBJECT(begin_at_cancel, NANOLAP_BEGIN_AT(e, i); NANOLAP_CANCEL(f));
SUBJECT(data, NANOLAP_DATA(g, i); NANOLAP_DATA(h, i));
SUBJECT(data2, NANOLAP_DATA2(j, i, 1); NANOLAP_DATA2(k, i, 2));
SUBJECT(tag, NANOLAP_TAG(l, text, 3); NANOLAP_TAG(m, text, 12));
SUBJECT(scope, NANOLAP_SCOPE(n));
SUBJECT(txn_scope, NANOLAP_TXN_SCOPE(o));
SUBJECT(suspend_resume, NANOLAP_SUSPEND(p, i); NANOLAP_RESUME(q, i));
SUBJECT(fanout_park, NANOLAP_FANOUT(r, i); NANOLAP_PARK(s, i));
/* clang-format on */

static void show(const char *name, struct subject subject)
{
    const double sustained = sustained_ratio(subject, SHORT_SLICES);
    printf("%s %.3f %.3f\n", name, sustained, cold_ratio(subject, COLD_PAIRS, COLD_BYTES));
}

int main(void)
{
    usleep(SETTLE_US);
    show("PROBE", probe);
    show("BEGIN+END", begin_end);
    show("BEGIN_AT+CANCEL", begin_at_cancel);
    show("DATA", data);
    show("DATA2", data2);
    show("TAG", tag);
    show("SCOPE", scope);
    show("TXN_SCOPE", txn_scope);
    show("SUSPEND+RESUME", suspend_resume);
    show("FANOUT+PARK", fanout_park);
    return 0;
}
