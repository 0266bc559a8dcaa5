/* Fails a test that takes longer than $NANOLAP_TEST_SECONDS, and ends all that a test has started.
 * Criterion's own --timeout only shortens the limits of tests that declare one. */
#pragma once

/* Names what the test now waits for, in the message of a timeout. `text` must last. */
void watchdog_doing(const char *text);
/* Has `clean_up` called when the test ends or times out, once its processes are gone. */
void watchdog_at_end(void (*clean_up)(void));
