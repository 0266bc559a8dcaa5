/* Counts its own page faults through the library, in two recordings. */
#include <errno.h>
#include <nanolap.h>
#include <nanolap_session.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "check.h"

enum { PAGES = 5, TRANSACTIONS = 10 };

static int exact;

static void take(const struct nanolap_timeline *timeline, void *unused)
{
    (void)unused;
    int64_t faults;
    exact += nanolap_counter(timeline, "page-faults", 0, 1, &faults) == 0 && faults == PAGES;
}

static void touch(void)
{
    const size_t page = (size_t)getpagesize();
    volatile char *memory =
        mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    NANOLAP_BEGIN(start);
    for (size_t i = 0; i < PAGES; i++)
        memory[i * page] = 1;
    NANOLAP_END(touched);
}

int main(void)
{
    struct nanolap_options options = {.counters = "allocations", .callback = take};
    CHECK(nanolap_start(&options) == -ENOTSUP && strstr(nanolap_error(), "allocations"));
    for (int run = 0; run < 2; run++) {
        options.counters = run ? "page-faults" : "task-clock,page-faults";
        exact = 0;
        CHECK(nanolap_start(&options) == 0);
        for (int i = 0; i < TRANSACTIONS; i++)
            touch();
        CHECK(nanolap_stop() == 0 && exact >= TRANSACTIONS - 2);
    }
    return 0;
}
