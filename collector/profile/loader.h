/* A trace while it is read into lanes. Private to from_trace.c and loader_build.c. */
#pragma once

#include "profile/lane.h"

/* A record that waits for the OS events of its time, which may come a pass later. */
struct held {
    struct record record;
    uint8_t *blob;
};

struct loader {
    struct names names;
    struct catalog catalog;
    struct forest forest;
    struct error *error;
    struct block_codec *codec;
    struct block block;
    ARRAY(struct lane *) lanes;
    struct map lane_index; /* by the thread's serial */
    bool started, has_os, clock_jumped;

    ARRAY(struct held) held;
    size_t held_before_pass, held_bytes;
    int64_t pass_ticks;    /* the latest watermark */
    int64_t settled_ticks; /* the one before: all earlier events have been run */
};

/* Fills in a profile from the closed lanes, with its times in ticks. */
void loader_build(struct loader *loader, struct profile *profile, const char *path);
