/* Names that a program may have taken for macros of its own. */
#define a 1 +
#define b 1 +
#define back 1 +
#define file 1 +
#define function 1 +
#define line 1 +
#define next 1 +
#define note 1 +
#define site 1 +
#define stub 1 +
#define T 1 +
#define text 1 +
#define token 1 +
#define value 1 +
#include <nanolap.h>

static void among_macros(void)
{
    NANOLAP_SCOPE(token);
    NANOLAP_DATA2(linux, a 1, b 2);
    NANOLAP_TAG(line, "x", 1);
    NANOLAP_BEGIN(__LINE__);
    NANOLAP_END(int);
}
#undef value

#include "expect.h"
#include "macros.h"

extern inline int doubled(int value);

void other_unit(void)
{
    among_macros();
    EXPECT("token.begin\nlinux 2 3\nline 'x'\n__LINE__\nint\ntoken.end");
    in_each_unit(2);
    EXPECT("unit 2");
}
