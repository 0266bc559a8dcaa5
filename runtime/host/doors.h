/* The sockets that a host listens on: an abstract one named for the process, and a path if its own
 * environment gives one. */
#pragma once

#include <poll.h>

enum { DOOR_COUNT = 2 };

/* `path` may be NULL. It is copied. */
void doors_set_path(const char *path);
/* Fails only if there is none. */
int doors_open(struct pollfd doors[DOOR_COUNT]);
/* A non-blocking connection, or -1. Only the same user and root get one. */
int doors_accept(int door);
/* Wakes whoever is waiting on them. */
int doors_knock(void);
/* Removes the path, if this process made it. */
void doors_remove(void);
