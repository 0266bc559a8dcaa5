#include "runtime/host/gate.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/host/entry.h"
#include "runtime/pool_list.h"

struct gate gate;
bool entry_has_wide_state;
int (*_Atomic entry_clock)(clockid_t clock, struct timespec *now);

/* In a child, until it has identified itself, its parent's. */
static pid_t own_pid;
static uint64_t own_namespace;

/* Where /proc is out of reach, a process that can see its parent is in its parent's namespace. */
void gate_identify(void)
{
    struct stat about;
    if (stat("/proc/self/ns/pid", &about) == 0)
        own_namespace = about.st_ino;
    else if (own_pid != getppid())
        own_namespace = 0;
    own_pid = getpid();
    gate.word[GATE_IS_IDENTIFIED] = true;
}

static void describe(struct pool_process *process)
{
    const int saved = errno;
    if (!gate.word[GATE_IS_IDENTIFIED])
        gate_identify();
    process->pid = (uint32_t)own_pid;
    process->pid_namespace = own_namespace;
    const char *name = program_invocation_short_name;
    for (size_t i = 0; i + 1 < sizeof(process->name); i++)
        process->name[i] = name && *name ? *name++ : 0;
    errno = saved;
}

/* Replaces `expected`, unless another thread is first. Returns the word then in place. */
static uint64_t replace(uint64_t expected)
{
    const uint32_t view = gate.open_view;
    uint64_t word = (uint64_t)++gate.serial << 32;
    uint32_t cell = 0;
    if (view) {
        cell = pool_pop(&gate.views[view - 1], CELL_PROCESS);
        word |= GATE_OPEN | (view - 1) << GATE_VIEW_SHIFT | cell;
    }
    const struct pool *pool = gate_pool(word);
    if (cell)
        ENTRY_CALL(describe, cell_process(pool, cell));
    /* [gate] The view and the cell are visible before the word that leads to them. */
    const bool first = atomic_compare_exchange_strong(gate.word, &expected, word);
    if (cell)
        pool_push(pool, first ? &pool->header->announced : &pool->header->free[CELL_PROCESS], cell);
    return first ? word : expected;
}

uint64_t gate_revive(void)
{
    return replace(0);
}

void gate_set(const struct pool *view)
{
    const uint64_t before = gate_read();
    gate.open_view = view ? (uint32_t)(view - gate.views) + 1 : 0;
    replace(before);
}
