/* Helpers for building documents with jansson. None returns NULL. */
#pragma once

#include <jansson.h>
#include <stdint.h>
#include <stdio.h>

/* A string from any bytes (formats/text.h), or null for NULL. */
json_t *json_text(const char *text);
json_t *json_bytes(const char *bytes, size_t length);
/* An integer if `value` is whole, and null if it is NaN or infinite. */
json_t *json_number(double value);
json_t *json_count(uint64_t count);

/* These take over `value`, and return it. `key` may be any bytes. */
json_t *json_put(json_t *object, const char *key, json_t *value);
json_t *json_push(json_t *array, json_t *value);

/* Writes `value` with jansson's `flags` and reals to 15 digits, and releases it. */
void json_write(json_t *value, FILE *file, size_t flags);
/* The same for a whole document, on a line of its own. */
void json_print(json_t *document, FILE *file);
