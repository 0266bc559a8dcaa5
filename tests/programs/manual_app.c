/* The ./app of the examples, with every probe that they name. As ./gateway it never ends. */
#include <nanolap.h>
#include <string.h>
#include <unistd.h>

void parse_order(int order);

void parse_order(int order)
{
    NANOLAP_SCOPE(decode);
    NANOLAP_DATA(decoded, order % 8);
    NANOLAP_TAG(command, order % 2 ? "get" : "set", 3);
}

static void serve(int order)
{
    NANOLAP_SCOPE(match);
    for (int i = 0; i < order % 3; i++)
        NANOLAP_PROBE(retry);
    NANOLAP_PROBE(book_add);
    if (order % 50 == 0)
        usleep(20);
}

static void check_risk(void);

int main(int argc, char **argv)
{
    const int is_endless = argc && strstr(argv[0], "gateway");
    for (int order = 0; is_endless || order < 5000; order++) {
        NANOLAP_BEGIN(received);
        parse_order(order);
        check_risk();
        NANOLAP_SUSPEND(queued, order);
        NANOLAP_RESUME(dequeued, order);
        serve(order);
        NANOLAP_PROBE(replied);
        NANOLAP_END(sent);
        if (is_endless)
            usleep(1000);
    }
}

static void check_risk(void)
{
#line 88 "risk.c"
    NANOLAP_PROBE(risk_checked);
}
