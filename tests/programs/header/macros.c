/* Every macro, in the places where one may stand. It is C and C++ alike. */
#include "macros.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "expect.h"

static volatile int zero;

static void transactions(void)
{
    NANOLAP_BEGIN(begun);
    NANOLAP_PROBE(passed);
    NANOLAP_SUSPEND(suspended, 11);
    NANOLAP_RESUME(resumed, 11 + zero);
    NANOLAP_FANOUT(fanned, UINT64_MAX);
    NANOLAP_PARK(parked, 13);
    NANOLAP_END(ended);
    NANOLAP_BEGIN_AT(stamped, INT64_C(1700000000123456789));
    NANOLAP_CANCEL(cancelled);
    EXPECT("begun\npassed\nsuspended 11\nresumed 11\nfanned -1\nparked 13\nended");
    EXPECT("stamped 1700000000123456789\ncancelled");
}

static void values(void)
{
    enum colour { RED, GREEN };
    const struct {
        signed narrow : 3;
        unsigned char byte;
    } fields = {-2, 200};
    static char array[2];
    NANOLAP_DATA2(limits, INT64_MIN, INT64_MAX);
    NANOLAP_DATA2(past_immediates, 0x80000000u, -INT64_C(0x80000001));
    NANOLAP_DATA2(immediates, INT32_MAX, INT32_MIN);
    NANOLAP_DATA2(widened, zero - 1, UINT32_MAX + (unsigned)zero);
    NANOLAP_DATA2(members, fields.narrow, fields.byte);
    NANOLAP_DATA2(choices, GREEN, zero == 0);
    NANOLAP_DATA2(nothing, 0, NULL);
    EXPECT("limits -9223372036854775808 9223372036854775807");
    EXPECT("past_immediates 2147483648 -2147483649\nimmediates 2147483647 -2147483648");
    EXPECT("widened -1 4294967295\nmembers -2 200\nchoices 1 1\nnothing 0 0");
    NANOLAP_DATA2(pointers, array, &zero);
    EXPECT("pointers %ld %ld", (long)array, (long)&zero);
    NANOLAP_DATA(code, values);
    EXPECT("code %ld", (long)values);
}

struct word {
    char letters[8];
};

static struct word word_make(void)
{
    const struct word word = {"passing"};
    return word;
}

/* The text touches a page that cannot be read, first after it and then before it. */
static void tags(void)
{
    static const char letters[] = "abcdefghijklmnopq";
    const size_t page = (size_t)getpagesize();
    char *const middle =
        (char *)mmap(NULL, 3 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + page;
    REQUIRE(mprotect(middle, page, PROT_READ | PROT_WRITE) == 0);
    for (int length = 0; length <= 20; length++) {
        const int kept = length < 16 ? length : 16;
        for (int at_end = 0; at_end < 2; at_end++) {
            char *const text = at_end ? middle + page - kept : middle;
            memcpy(text, letters + at_end, (size_t)kept);
            NANOLAP_TAG(sized, text, length);
            EXPECT("sized '%.*s'", kept, letters + at_end);
        }
    }
    NANOLAP_TAG(null_text, NULL, 5);
    NANOLAP_TAG(negative, "text", zero - 1);
    NANOLAP_TAG(huge, "0123456789abcdefXYZ", INT64_C(1) << 32);
    NANOLAP_TAG(temporary, word_make().letters, 7);
    EXPECT("null_text ''\nnegative ''\nhuge '0123456789abcdef'\ntemporary 'passing'");
    char fresh[3] = {'n', 'e', 'w'};
    NANOLAP_TAG(never_read_again, fresh, sizeof(fresh));
    EXPECT("never_read_again 'new'");
}

static int scopes(int depth)
{
    NANOLAP_TXN_SCOPE(outer);
    EXPECT("outer.begin");
    for (int turn = zero;; turn++) {
        NANOLAP_SCOPE(turn);
        EXPECT("turn.begin\nturn.end");
        if (turn == 0)
            continue;
        break;
    }
    {
        NANOLAP_SCOPE(jumped);
        EXPECT("jumped.begin\njumped.end");
        if (!zero)
            goto after;
        abort();
    }
after:
    if (depth) {
        const int result = scopes(depth - 1);
        EXPECT("outer.end");
        return result + 1;
    }
    EXPECT("outer.end");
    return 0;
}

static void statements(int choice)
{
    /* clang-format off */
    if (choice)
        NANOLAP_PROBE(then);
    else
        NANOLAP_TAG(otherwise, "", 0);
    EXPECT(choice ? "then" : "otherwise ''");
    switch (choice) {
    case 0: NANOLAP_DATA(first_case, choice); break;
    default: { NANOLAP_SCOPE(other_case); break; }
    }
    EXPECT(choice ? "other_case.begin\nother_case.end" : "first_case 0");
    NANOLAP_SCOPE(left); NANOLAP_SCOPE(right); NANOLAP_PROBE(one); NANOLAP_PROBE(two);
    EXPECT("left.begin\nright.begin\none\ntwo\nright.end\nleft.end");
    /* clang-format on */
}

static void side_effects(void)
{
    const char *const start = "abc", *text = start;
    int count = 0;
    errno = EDOM;
    NANOLAP_DATA(once, ++count);
    NANOLAP_DATA2(in_order, ++count, ++count);
    NANOLAP_TAG(text_once, text++, ++count - 2);
    NANOLAP_BEGIN_AT(time_once, ++count);
    NANOLAP_SUSPEND(suspend_once, ++count);
    NANOLAP_RESUME(resume_once, ++count);
    NANOLAP_FANOUT(fanout_once, ++count);
    NANOLAP_PARK(park_once, ++count);
    REQUIRE(count == 9 && text == start + 1 && errno == EDOM);
    EXPECT("once 1\nin_order 2 3\ntext_once 'ab'\ntime_once 5\nsuspend_once 6\nresume_once 7");
    EXPECT("fanout_once 8\npark_once 9");
    NANOLAP_DATA(around_probes, doubled(4));
    EXPECT("doubling.begin\nhalved 4\ndoubling.end\naround_probes 8");
}

__attribute__((constructor)) static void before_main(void)
{
    NANOLAP_PROBE(constructed);
    EXPECT("constructed");
}

int main(void)
{
    transactions();
    values();
    tags();
    REQUIRE(scopes(1) == 1);
    statements(zero);
    statements(zero + 1);
    side_effects();
    in_each_unit(1);
    EXPECT("unit 1");
    other_unit();
    return 0;
}
