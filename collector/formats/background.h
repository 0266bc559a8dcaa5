/* Writes to a file from a second thread. The kernel takes as long to store an export as we take to
 * make it, and this way the two overlap. */
#pragma once

#include <stdio.h>

/* A stream that passes everything on to `file`, in order. Leave `file` alone until the stream is
 * closed. After a failure, ferror(file) is true, writes fail, and fclose() fails and sets errno. */
FILE *background_open(FILE *file);
