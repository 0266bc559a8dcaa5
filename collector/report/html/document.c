#include "report/html/document.h"

#include <string.h>

#include "base/must.h"
#include "base/outfile.h"

/* The files that mk/html.mk joins: all that comes before the data, and all that comes after. */
#define EMBED(name, file)                                                      \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" file "\"\n.byte 0\n" \
            ".popsection");                                                    \
    extern const char name[] __attribute__((visibility("hidden")))

EMBED(page_opening, "page/opening.html");
EMBED(page_closing, "page/closing.html");

/* In JSON a '<' can only be in a string. With none left, no name can end the script element. */
static void write_without_markup(const char *json, FILE *file)
{
    for (;; json++) {
        const size_t plain = strcspn(json, "<");
        fwrite(json, 1, plain, file);
        json += plain;
        if (!*json)
            return;
        fputs("\\u003c", file);
    }
}

int document_write(const json_t *data, const char *path, struct error *error)
{
    char *json = MUST(json_dumps(data, JSON_COMPACT | JSON_REAL_PRECISION(15)));
    struct outfile file;
    int status = outfile_open(&file, path, error);
    if (!status) {
        fputs(page_opening, file.stream);
        write_without_markup(json, file.stream);
        fputs(page_closing, file.stream);
        status = outfile_commit(&file, error);
    }
    free(json);
    return status;
}
