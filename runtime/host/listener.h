/* The control thread: it answers commands, maps the pool's pages ahead of the probes, and puts the
 * probes back if the collector dies. With no recording and no client, it never wakes. */
#pragma once

/* Does nothing if it is running. It returns before the socket is ready. */
int listener_start(void);
/* Waits for the socket. Returns 0, or why there is none. */
int listener_wait(void);
/* Ends the thread, which would otherwise keep the process alive after its own have all ended. */
void listener_stop(void);
/* In a forked child: starts one, if the parent had one. */
void listener_forked(void);
