/* The other forms of --help, made from the same data. They print to standard output. */
#pragma once

#include "cli/command.h"

#define NANOLAP_PURPOSE \
    "where each microsecond of a transaction went, and why the slow ones were slow"

/* A man page: the command's, or nanolap(1) for NULL. */
void manual_print(const struct command *command);
/* A script for bash to source. */
void completion_print(void);
