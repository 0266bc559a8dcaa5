/* Makes traces out of made-up events. One tick is 1 ns, and the recording starts at 0. */
#pragma once

#include "trace/os.h"
#include "trace/writer.h"

/* BEGIN_AT's value for tick 0. */
#define SCRIPT_REALTIME_NS 1700000000000000000

struct script;

/* Opens `path` in the scratch folder. */
struct script *script_open(const char *path);

/* Adds lines, separated by newlines or ';'. A thread is TID or PID/TID; the default pid is 100.
 *
 *   THREAD TICKS KIND NAME [A [B]] [| READING...]   KIND: a macro in lower case, scope_end or
 *                                                   txn_scope_end. A READING of - is not available.
 *                                                   A is text for a tag, and ticks for begin_at.
 *   THREAD TICKS gap LOST [LOST_HANDOFFS]
 *   THREAD TICKS os watched|unwatched|preempted|blocked|running|fault [CPU]
 *   THREAD TICKS toggle TO_TICKS
 *   THREAD TICKS exit
 *   watermark TICKS                                 needed now and then in a long trace
 *   counter NAME                                    before any event
 *   info KEY VALUE
 */
__attribute__((format(printf, 2, 3))) void script_add(struct script *script, const char *format,
                                                      ...);
/* Adds any other record, after the events so far. */
void script_record(struct script *script, const struct record *record);
void script_close(struct script *script);

/* All three at once. */
void script_write(const char *path, const char *lines);
