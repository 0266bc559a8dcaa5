/* These programs print what their recording must hold, a line for each hit. */
#pragma once

#include <stdio.h>
#include <stdlib.h>

#define EXPECT(...) (printf(__VA_ARGS__), putchar('\n'))
#define REQUIRE(condition) \
    ((condition) ? 0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), abort(), 0))
