/* A failure's message, carried up to whoever may print it. */
#pragma once

struct error {
    char text[1024]; /* what failed, why, and what to try; no "nanolap:" and no newline */
};

/* Fills in `error`, which may be NULL, and returns -code. */
__attribute__((format(printf, 3, 4))) int error_set(struct error *error, int code,
                                                    const char *format, ...);

/* Puts "CONTEXT: " before the message, and returns `status`. */
__attribute__((format(printf, 3, 4))) int error_prefix(struct error *error, int status,
                                                       const char *format, ...);
