/* What can make code slow, and what to do about each. */
#pragma once

#include "report/advice/advice.h"

/* By its key, which is a topdown part's or a cost's name where it has one. NULL if there is none.
 */
const struct cause *cause_find(const char *key);
