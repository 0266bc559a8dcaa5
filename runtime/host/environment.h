/* What `nanolap record` and `nanolap run` tell a host. A setuid program ignores it. */
#pragma once

#include <stdbool.h>

/* Only the first call does anything. */
void environment_read(void);
bool environment_wants_listener(bool is_recorded);
/* Joins the recording that it names. False if there is none. */
bool environment_attach(void);
