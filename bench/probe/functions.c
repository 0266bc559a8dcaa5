/* Prints what the hooks of -finstrument-functions cost a call, and what a region does, in pairs of
 * clock reads. The hooks are called as the compiler would, so that the timing code has none. */
#include <nanolap.h>
#include <unistd.h>

#include "bench/probe/timing.h"

enum { SHORT_SLICES = 41, SETTLE_US = 200000 };

void __cyg_profile_func_enter(void *function, void *caller);
void __cyg_profile_func_exit(void *function, void *caller);

/* clang-format off */
SUBJECT(hooks, __cyg_profile_func_enter(by_size, NULL); __cyg_profile_func_exit(by_size, NULL));
SUBJECT(region, NANOLAP_SCOPE(a));
/* clang-format on */

int main(void)
{
    usleep(SETTLE_US);
    const double hooked = sustained_ratio(hooks, SHORT_SLICES);
    printf("%.3f %.3f\n", hooked, sustained_ratio(region, SHORT_SLICES));
    return 0;
}
