#include "expect.h"
#include "language.h"

void other_unit()
{
    shared(2);
    EXPECT("shared.begin\nshared_value 2\nshared.end");
    twin_two();
    twin_one();
    EXPECT("twin_two\ntwin_one");
    const box<int> local(5);
    EXPECT("boxed 5 4\nunboxed");
}

void thrower()
{
    NANOLAP_SCOPE(throwing);
    throw 7;
}
