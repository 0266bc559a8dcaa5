/* Finds and maps the files of one of Xpedite's captures. */
#pragma once

#include "formats/xpedite.h"

struct xpedite_mapping {
    void *bytes;
    size_t size;
};

/* Set the first two and capture.salvage as needed, and leave the rest zero. */
struct xpedite_folder {
    int64_t run; /* the one to read, or 0 if there must be only one */
    void (*warn)(const char *message);
    struct xpedite capture;
    ARRAY(struct xpedite_mapping) mappings;
};

/* Messages name the file. Close it even on failure. */
int xpedite_folder_open(struct xpedite_folder *folder, const char *path, struct error *error);
void xpedite_folder_close(struct xpedite_folder *folder);
