/* Users' text is any bytes. Every output shows a byte that is not UTF-8 as \xNN. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct character {
    uint8_t bytes; /* 1 for a byte that is not valid */
    int8_t width;  /* in a terminal's columns; -1 if it is not printable */
    bool valid;
};

/* The first character of `text`, which has `length` bytes, at least one. */
struct character text_character(const char *text, size_t length);
