#include <stdio.h>

#include "tests/support/shell.h"

static void build_gateway(void)
{
    sh_ok("cc -O1 -D_GNU_SOURCE -pthread -I \"$NANOLAP_SOURCE/probes\" "
          "\"$NANOLAP_SOURCE\"/bench/gateway/*.c -o gateway");
}

TestSuite(demo, .init = build_gateway);

static int count_of(const char *command)
{
    return (int)strtol(sh_ok("%s", command), NULL, 10);
}

/* Checks the message's length and checksum, and returns the next. */
static const char *message_check(const char *message)
{
    static const char start[] = "8=FIX.4.4\0019=";
    cr_assert_eq(strncmp(message, start, strlen(start)), 0);
    char *body;
    const long length = strtol(message + strlen(start), &body, 10);
    const char *trailer = body + 1 + length;
    unsigned sum = 0;
    for (const char *at = message; at < trailer; at++)
        sum += (unsigned char)*at;
    char expected[16];
    const int bytes = snprintf(expected, sizeof(expected), "10=%03u\001", sum % 256);
    cr_assert_eq(strncmp(trailer, expected, bytes), 0);
    return trailer + bytes;
}

Test(demo, the_gateway_sends_sound_fix_with_every_kind_of_outcome)
{
    const char *replies = sh_ok("./gateway --messages 2000 --replies sent > said; cat sent");
    int count = 0;
    for (const char *message = replies; *message; count++)
        message = message_check(message);
    cr_assert_eq(count, count_of("grep -o '[0-9]* replies' said"));
    cr_assert_str_eq(sh_ok("tr '\\1' '\\n' < sent | grep ^39= | sort -u | xargs"),
                     "39=0 39=1 39=2 39=4 39=8\n");
}

Test(demo, its_recording_has_a_transaction_for_each_reply)
{
    json_t *report = sh_json("nanolap record -- ./gateway --messages 2000 > said &&"
                             "nanolap report nanolap.lap --json");
    const int replies = count_of("grep -o '[0-9]* replies' said");
    cr_assert_eq(number_at(report, "transactions"), replies);
    cr_assert_eq(number_at(report, "cancelled"), 2000 - replies);
    cr_assert_eq(number_at(report, "incomplete"), 0);
    cr_assert_eq(json_array_size(json_at(report, "routes")), 5);
}
