/* A connection to a live process's control socket. */
#pragma once

#include "cli/command.h"
#include "formats/probe_list.h"
#include "runtime/pool.h"

extern const struct option_spec remote_options[]; /* -p, --socket */

struct remote {
    int fd;
    pid_t pid;
    const char *socket_path; /* or NULL */
};

/* Connects to the process that -p names. It waits a little for one that is just starting. */
int remote_open(struct remote *remote, const struct arguments *arguments, struct error *error);
void remote_close(struct remote *remote);
bool remote_has_exited(const struct remote *remote);

/* Adds its probes, with their states, and sorts the list. */
int remote_list(struct remote *remote, struct probe_list *list, struct error *error);
/* Each of the patterns ends with a NUL. Returns how many probes they match. */
int remote_toggle(struct remote *remote, const char *patterns, size_t bytes, bool enable,
                  struct error *error);
int remote_attach(struct remote *remote, struct pool_source source, struct error *error);
int remote_detach(struct remote *remote, struct error *error);
/* Returns once the flight recorder that it is under has written one. */
int remote_snapshot(struct remote *remote, struct error *error);
