/* A host's TSan takes all threads to share one descriptor table, so it would report races between
 * the host's descriptors and ours of the same number. A thread with a table of its own starts with
 * THREAD_UNCHECKED, which holds until its function returns. */
#pragma once

#ifdef __SANITIZE_THREAD__ /* it is we who are being checked */
#define THREAD_UNCHECKED (void)0
#else
void AnnotateIgnoreWritesBegin(const char *file, int line) __attribute__((weak));
void AnnotateIgnoreWritesEnd(const char *file, int line) __attribute__((weak));

static inline int unchecked_begin(void)
{
    if (AnnotateIgnoreWritesBegin)
        AnnotateIgnoreWritesBegin("", 0);
    return 0;
}

static inline void unchecked_end(const int *unused)
{
    (void)unused;
    if (AnnotateIgnoreWritesEnd)
        AnnotateIgnoreWritesEnd("", 0);
}

#define THREAD_UNCHECKED \
    __attribute__((cleanup(unchecked_end), unused)) const int unchecked = unchecked_begin()
#endif
