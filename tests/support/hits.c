#include "tests/support/hits.h"

#include <inttypes.h>
#include <stdio.h>

#include "tests/support/shell.h"
#include "trace/block.h"
#include "trace/reader.h"

#define STRICT \
    "-Wall -Wextra -Wpedantic -Wshadow -Werror -D_GNU_SOURCE -I \"$NANOLAP_SOURCE/probes\" "
#define PROGRAMS "\"$NANOLAP_SOURCE\"/tests/programs/header/"

struct listing {
    struct catalog catalog;
    struct block_codec *codec;
    struct block block;
    FILE *out;
};

static int list_hits(void *context, const struct record *record)
{
    struct listing *listing = context;
    if (record->type != RECORD_EVENTS)
        return 0;
    cr_assert_eq(block_decode(listing->codec, record, 1, &listing->catalog, &listing->block), 0);
    ARRAY_EACH (point, listing->block.points) {
        fputs(names_text(listing->catalog.names, point->name), listing->out);
        if (point->kind == KIND_TAG)
            fprintf(listing->out, " '%.*s'", TAG_BYTES, point->tag);
        for (int i = 0; point->kind != KIND_TAG && i < kinds[point->kind].words; i++)
            fprintf(listing->out, " %" PRId64, point->data[i]);
        fputc('\n', listing->out);
    }
    return 0;
}

const char *hits_text(const char *trace)
{
    static char *text;
    static size_t bytes;
    free(text);
    struct names names = {0};
    struct listing listing = {.codec = block_codec_new(), .out = open_memstream(&text, &bytes)};
    struct error error;
    catalog_init(&listing.catalog, &names);
    cr_assert_eq(trace_read_file(trace, &listing.catalog, list_hits, &listing, &error), 0, "%s",
                 error.text);
    cr_assert_not(catalog_damage(&listing.catalog, &error), "%s", error.text);
    fclose(listing.out);
    block_free(&listing.block);
    free(listing.codec);
    catalog_free(&listing.catalog);
    names_free(&names);
    return text;
}

void hits_check(const char *command)
{
    sh_ok("rm -f nanolap.lap; timeout -k 1 60 %s > expected && test -s expected", command);
    write_file("recorded", hits_text("nanolap.lap"));
    sh_ok("diff expected recorded");
}

static const char *unit_path(const char *compiler, bool is_other)
{
    if (strstr(compiler, "++") && !strstr(compiler, "-x c++"))
        return is_other ? PROGRAMS "language_other.cpp" : PROGRAMS "language.cpp";
    return is_other ? PROGRAMS "macros_other.c" : PROGRAMS "macros.c";
}

void header_build(const char *compiler, const char *flags, const char *libraries)
{
    sh_ok("%s " STRICT "%s %s %s -o app %s", compiler, flags, unit_path(compiler, false),
          unit_path(compiler, true), libraries);
}

void header_build_shared(const char *compiler, const char *flags)
{
    sh_ok("%s " STRICT "%s -fPIC -shared %s -o libother.so", compiler, flags,
          unit_path(compiler, true));
    sh_ok("%s " STRICT "%s %s -o app -L. -lother -Wl,-rpath,\"$PWD\"", compiler, flags,
          unit_path(compiler, false));
}

void header_check_sites(void)
{
    sh_ok("nanolap probes --json app | grep -o '\"name\": *\"[^\"]*' | sed 's/.*\"//' | sort -u "
          "> listed; sed 's/[. ].*//' recorded | sort -u | diff - listed");
}

void header_check(const char *compiler, const char *flags, const char *libraries)
{
    header_build(compiler, flags, libraries);
    sh_ok("./app");
    hits_check("nanolap record -- ./app");
    header_check_sites();
}
