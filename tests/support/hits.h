/* Builds the programs of tests/programs/header/, records them, and checks every hit. */
#pragma once

/* A trace's hits in the order stored, a line each: "name", "name 1 2" or "name 'tag'". The text
 * lasts until the next call. */
const char *hits_text(const char *trace);
/* `command` must write nanolap.lap, and print the hits that it holds. */
void hits_check(const char *command);

/* Builds ./app from two units: macros*.c, or language*.cpp if `compiler` has "++" in it. Any
 * warning is an error. */
void header_build(const char *compiler, const char *flags, const char *libraries);
/* The same, with the second unit as ./libother.so. */
void header_build_shared(const char *compiler, const char *flags);
/* Checks that ./app lists each probe that fired in nanolap.lap, and no other. */
void header_check_sites(void);
/* Builds ./app, runs it alone, and then checks its recording and its sites. */
void header_check(const char *compiler, const char *flags, const char *libraries);
