/* libnanolap-functions.so: a region for each function that was built with -finstrument-functions.
 *
 * A function is named and defined when it first runs. After that, its hooks find its token by its
 * address, with no lock. The runtime is started earlier, when an instrumented module is loaded,
 * because a first run may be anywhere, and starting needs malloc() and a thread. */
#define NANOLAP_RUNTIME_
#include <dlfcn.h>
#include <errno.h>
#include <nanolap.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "runtime/functions/aside.h"
#include "runtime/functions/modules.h"
#include "runtime/functions/symbols.h"
#include "runtime/host/runtime.h"
#include "runtime/macros.h"

/* There are four times as many as a recording has regions, so a search that gives up loses none. */
enum { SLOT_BITS = 17, SEARCH_SLOTS = 64 };
enum { RETRY_NS = 50000, PATIENCE_NS = 200000000 };

enum state { STATE_EARLY, STATE_IDLE, STATE_STARTING, STATE_RUNNING, STATE_FAILED };

typedef void hook(void *function, void *caller);
typedef const _Atomic uint64_t token_word;

/* Written aside. */
static struct slot {
    _Atomic uintptr_t address; /* 0 if it is free */
    token_word *_Atomic token;
} slots[(1 << SLOT_BITS) + SEARCH_SLOTS];

static _Atomic enum state state;
static hook *_Atomic next_enter, *_Atomic next_exit;

EXPORT hook __cyg_profile_func_enter, __cyg_profile_func_exit;
EXPORT void __gmon_start__(void);

ALWAYS_INLINE struct slot *slot_first(uintptr_t address)
{
    return &slots[address * UINT64_C(0x9e3779b97f4a7c15) >> (64 - SLOT_BITS)];
}

/* The function's slot, or the free one that it would take. NULL if there is neither. */
static struct slot *slot_find(uintptr_t address)
{
    struct slot *const first = slot_first(address);
    for (struct slot *slot = first; slot < first + SEARCH_SLOTS; slot++) {
        const uintptr_t found = atomic_load_explicit(&slot->address, memory_order_relaxed);
        if (!found || found == address)
            return slot;
    }
    return NULL;
}

/* NULL unless the slot is the function's. */
ALWAYS_INLINE token_word *slot_read(const struct slot *slot, uintptr_t address)
{
    /* [slot] The second look is for a slot that was emptied and given to another meanwhile. */
    if (atomic_load_explicit(&slot->address, memory_order_acquire) != address)
        return NULL;
    token_word *token = atomic_load_explicit(&slot->token, memory_order_acquire);
    return atomic_load_explicit(&slot->address, memory_order_relaxed) == address ? token : NULL;
}

struct first_run {
    uintptr_t address;
    struct module_place place;
    bool may_retry;
    int status;
    token_word *token;
};

static void define(void *context)
{
    struct first_run *run = context;
    struct slot *slot = slot_find(run->address);
    if (!slot || (run->token = slot_read(slot, run->address)))
        return;
    char name[PROBE_TEXT_MAX + 1];
    const char *module = symbols_name(run->place, run->address, name);
    struct definition definition = {
        {.name = name, .file = "", .function = "", .module = module, .kind = KIND_SCOPE},
        .may_retry = run->may_retry};
    run->status = nanolap_define_(&definition);
    if (run->status < 0)
        return;
    /* [slot] */
    slot->token = run->token = definition.token;
    slot->address = run->address;
}

/* Whoever keeps the runtime busy may be waiting for this thread. So the wait is bounded, and once
 * one has been in vain, there is no other until a function has been defined. */
static token_word *define_patiently(uintptr_t address)
{
    static _Atomic bool is_stuck;
    const struct module_place place = modules_locate(address);
    const int64_t until_ns = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
    for (;;) {
        struct first_run run = {address, place,
                                .may_retry = !is_stuck && clock_ns(CLOCK_MONOTONIC) < until_ns};
        aside_run(define, &run);
        if (run.token || !run.may_retry)
            is_stuck = !run.token;
        if (run.status != -EAGAIN)
            return run.token;
        /* Not nanosleep(), at which the thread could be cancelled. */
        const int saved = errno;
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = RETRY_NS}, NULL);
        errno = saved;
    }
}

/* The program may bring hooks of its own in a library, and ours must not take their place. */
static hook *hook_behind(const char *name)
{
    void *found = dlsym(RTLD_NEXT, name), *libc = dlsym(RTLD_NEXT, "gnu_get_libc_version");
    const bool does_nothing =
        modules_locate((uintptr_t)found).base == modules_locate((uintptr_t)libc).base;
    return does_nothing ? NULL : (hook *)found;
}

static void start(void)
{
    enum state before = state;
    if (before > STATE_IDLE || !atomic_compare_exchange_strong(&state, &before, STATE_STARTING))
        return;
    const int saved = errno;
    next_enter = hook_behind(ENTER_HOOK);
    next_exit = hook_behind("__cyg_profile_func_exit");
    state = aside_open() && nanolap_start_defining_() ? STATE_RUNNING : STATE_FAILED;
    errno = saved;
}

/* NULL if it has no region, or if nanolap_define_() has counted this event as lost. */
static NO_INLINE token_word *token_search(uintptr_t address)
{
    const struct slot *slot = slot_find(address);
    token_word *token = slot ? slot_read(slot, address) : NULL;
    if (token || !slot)
        return token;
    if (state == STATE_IDLE) /* a plugin whose loading was not seen */
        start();
    return state == STATE_RUNNING ? define_patiently(address) : NULL;
}

ALWAYS_INLINE void fire(uintptr_t address, bool is_end)
{
    token_word *word = slot_read(slot_first(address), address);
    if (UNLIKELY(!word) && !(word = token_search(address)))
        return;
    const uint64_t token = atomic_load_explicit(word, memory_order_relaxed);
    if (token)
        nanolap_fire_(token + is_end);
}

void __cyg_profile_func_enter(void *function, void *caller)
{
    fire((uintptr_t)function, false);
    if (UNLIKELY(next_enter))
        next_enter(function, caller);
}

void __cyg_profile_func_exit(void *function, void *caller)
{
    fire((uintptr_t)function, true);
    if (UNLIKELY(next_exit))
        next_exit(function, caller);
}

/* An instrumented module's symbols are read now, while its path still leads to it. */
static void note_module(void *context)
{
    const struct module_news *news = context;
    for (struct slot *slot = slots; news->follows_unload && slot < slots + COUNT_OF(slots); slot++)
        if (slot->address)
            slot->address = 0;
    symbols_take(news->place, news->is_instrumented);
}

static void take_module(struct module_news news)
{
    if (news.is_instrumented)
        start();
    if (state == STATE_RUNNING)
        aside_run(note_module, &news);
}

/* The C library's start files make every module call this before its constructors run. A program
 * built with -pg has its own, and its plugins are then met only when they run. */
void __gmon_start__(void)
{
    /* The runtime starts ahead of its own constructors only for a module that needs it to. */
    if (state != STATE_EARLY || modules_is_instrumented(__builtin_return_address(0)))
        modules_each_new(take_module);
}

__attribute__((constructor)) static void loaded(void)
{
    modules_each_new(take_module);
    if (state == STATE_EARLY)
        state = STATE_IDLE;
}
