#include "report/advice/causes.h"

#include <string.h>

#define LAY_OUT_CODE                                                                          \
    "Keep the usual path short and straight: move error handling and logging into functions " \
    "marked cold, and build with profile feedback."
#define WARM_CODE \
    "A path that runs rarely is cold each time. Run it with dummy input while the thread is idle."
#define SORT_BRANCHES                                                                            \
    "Replace a branch on unpredictable data with a table, arithmetic or a conditional move, or " \
    "handle like cases in a batch."
#define DIRECT_CALLS                                                                            \
    "Turn virtual calls and function pointers whose target varies into direct calls, and fold " \
    "several rare checks into one test."
#define PACK_DATA                                                                             \
    "Put the fields that this path reads side by side, and use arrays or open addressing in " \
    "place "                                                                                  \
    "of linked nodes."
#define PREFETCH "Prefetch as soon as an address is known, so that the miss overlaps other work."
#define SHARE_LESS                                                                              \
    "Give data that another thread writes a cache line of its own, and keep threads and their " \
    "memory on one NUMA node."
#define BREAK_CHAINS \
    "Split long chains of dependent operations over several accumulators, or use vectors."
#define AVOID_DIVISION \
    "Multiply by a reciprocal or use fixed point in place of division and square roots."
#define DO_LESS                                                                                    \
    "Work out what can be known before the request comes, and put off until after the reply what " \
    "the reply does not need."
#define PIN                                                                                       \
    "Pin the thread to a core of its own (taskset), and keep other work and interrupts off that " \
    "core (isolcpus, nohz_full, IRQ affinity)."
#define LOOK_CLOSER "Split it with more regions or probes, to see which part takes the time."

static const struct cause causes[] = {
    {"blocked",
     "os",
     "It sleeps in the kernel",
     {"Find the call that waits: a lock, I/O, a sleep or a full queue. Hand I/O and logging to "
      "another thread.",
      "Give the data one owner so that it needs no lock, and poll where a wake-up is too slow."}},
    {"preempted",
     "os",
     "Other work takes its CPU",
     {PIN,
      "Run no more busy threads than there are cores, and check for a container's CPU quota."}},
    {"off_cpu",
     "os",
     "It leaves the CPU",
     {"Look for locks, I/O and sleeps, and for other work on its core.", PIN}},
    {"migrated", "os", "It moves between CPUs, and leaves its caches behind", {PIN}},
    {"page_fault",
     "os",
     "It takes page faults",
     {"Allocate and touch the memory at start-up (MAP_POPULATE), and lock it with mlockall().",
      "Reuse buffers, and stop the allocator from giving pages back (M_TRIM_THRESHOLD and "
      "M_MMAP_THRESHOLD; jemalloc's dirty_decay_ms).",
      "Back large areas with huge pages."}},
    {"allocation",
     "allocation",
     "It allocates memory",
     {"Take objects from a pool or an arena filled at start-up: an allocator is quick until it "
      "takes a lock or asks the kernel.",
      "Reserve the capacity of containers and strings once, and clear them for reuse."}},
    {"queued",
     "hand-off",
     "It waits between threads",
     {"Have the consumer poll on a core of its own, so that it needs no wake-up.",
      "If work piles up, shorten the consumer's turn or add consumers. If the next step is short, "
      "do it on the same thread."}},

    {"frontend_bound", "topdown", "It waits for instructions", {LAY_OUT_CODE, WARM_CODE}},
    {"fetch_latency",
     "topdown",
     "Its code misses the caches or the TLB",
     {LAY_OUT_CODE, WARM_CODE}},
    {"fetch_bandwidth",
     "topdown",
     "Its code is decoded slowly",
     {"Unroll and inline less, so that the hot loop fits the cache of decoded instructions."}},
    {"bad_speculation",
     "topdown",
     "It throws speculative work away",
     {SORT_BRANCHES, DIRECT_CALLS}},
    {"branch_mispredicts",
     "topdown",
     "Its branches are mispredicted",
     {SORT_BRANCHES, DIRECT_CALLS}},
    {"machine_clears",
     "topdown",
     "Its pipeline is flushed",
     {SHARE_LESS, "Put a pause instruction in loops that spin on shared memory."}},
    {"backend_bound",
     "topdown",
     "It waits for data or for execution units",
     {PACK_DATA, BREAK_CHAINS, "'record -c topdown2' tells the two apart."}},
    {"memory_bound", "topdown", "It waits for memory", {PACK_DATA, PREFETCH, SHARE_LESS}},
    {"core_bound", "topdown", "It waits for execution units", {BREAK_CHAINS, AVOID_DIVISION}},
    {"retiring", "topdown", "It runs well, so only less work will help", {DO_LESS, LOOK_CLOSER}},
    {"heavy_operations",
     "topdown",
     "It runs microcoded instructions",
     {"Look for string instructions on short data, gathers, and denormal numbers (flush to "
      "zero)."}},
    {"smt_contention",
     "topdown",
     "It shares its core with another thread",
     {"Leave the core's other hardware thread idle, or turn SMT off."}},

    {"data.l1",
     "lcpi",
     "It makes many loads",
     {"Keep values in local variables, and mark pointers restrict, so that they stay in "
      "registers."}},
    {"data.l2", "lcpi", "Its data misses the level 1 cache", {PACK_DATA, PREFETCH}},
    {"data.l3", "lcpi", "Its data misses the level 2 cache", {PACK_DATA, PREFETCH, SHARE_LESS}},
    {"data.memory", "lcpi", "Its data comes from main memory", {PACK_DATA, PREFETCH, SHARE_LESS}},
    {"instruction.l2", "lcpi", "Its code misses the level 1 cache", {LAY_OUT_CODE}},
    {"instruction.memory", "lcpi", "Its code misses the level 2 cache", {LAY_OUT_CODE, WARM_CODE}},
    {"tlb.data",
     "lcpi",
     "Its data is spread over too many pages",
     {"Take hot objects from one arena, backed by huge pages."}},
    {"tlb.instruction",
     "lcpi",
     "Its code is spread over too many pages",
     {"Link statically with the hot functions together, and map the code on huge pages."}},
    {"branch.predicted",
     "lcpi",
     "It takes many branches",
     {"Move tests that do not change out of loops, and inline small functions."}},
    {"branch.mispredicted", "lcpi", "Its branches are mispredicted", {SORT_BRANCHES, DIRECT_CALLS}},
    {"fp.fast", "lcpi", "It does much floating-point arithmetic", {BREAK_CHAINS}},
    {"fp.slow", "lcpi", "It divides", {AVOID_DIVISION}},
    {"efficient", "lcpi", "It runs well, so only less work will help", {DO_LESS, LOOK_CLOSER}},

    {"on_cpu", "time", "It computes", {DO_LESS, LOOK_CLOSER}},
    {"unknown", "time", "It takes much of the time", {LOOK_CLOSER, DO_LESS}},
};

const struct cause *cause_find(const char *key)
{
    for (size_t i = 0; i < COUNT_OF(causes); i++)
        if (strcmp(causes[i].key, key) == 0)
            return &causes[i];
    return NULL;
}
