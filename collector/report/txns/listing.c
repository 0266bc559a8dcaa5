#include "report/txns/listing.h"

#include "base/must.h"
#include "report/term.h"

struct snippet listing_snippet(struct listing *listing, const char *text)
{
    struct snippet snippet;
    struct stream *scratch = &listing->row_start;
    stream_open(scratch, MUST(open_memstream(&snippet.text, &snippet.bytes)));
    if (listing->format == LISTING_JSON)
        stream_json_string(scratch, text, strlen(text));
    else if (listing->format == LISTING_CSV)
        stream_csv_cell(scratch, text, strlen(text));
    else
        stream_text(scratch, term_text(text, 2 * TERM_COLUMNS).text);
    stream_flush(scratch);
    MUST(fclose(scratch->file) == 0);
    stream_open(scratch, stdout);
    return snippet;
}

static void names_learn(struct listing *listing, const struct names *names)
{
    while (listing->names.count < names->texts.count)
        MUST(ARRAY_PUSH(listing->names,
                        listing_snippet(listing, names_text(names, listing->names.count))));
}

struct listing *listing_open(enum listing_format format, const struct names *categories)
{
    struct listing *listing = MUST(calloc(1, sizeof(*listing)));
    listing->format = format;
    listing->categories = categories;
    stream_open(&listing->out, stdout);
    return listing;
}

void listing_start(struct listing *listing, const struct catalog *catalog)
{
    if (listing->started)
        return;
    listing->started = true;
    if (listing->format == LISTING_TEXT)
        listing_text_start(listing);
    else if (listing->format == LISTING_CSV)
        listing_csv_start(listing, catalog);
    else
        listing_counts_start(listing, catalog);
}

int listing_add(void *context, const struct timeline *timeline, uint32_t category)
{
    struct listing *listing = context;
    listing_start(listing, timeline->catalog);
    names_learn(listing, timeline->catalog->names);
    if (listing->leads.count)
        listing_counts_prepare(listing, timeline);
    if (listing->format == LISTING_JSON)
        listing_json_add(listing, timeline, category);
    else if (listing->format == LISTING_CSV)
        listing_csv_add(listing, timeline, category);
    else
        listing_text_add(listing, timeline, category);
    return listing->out.failed;
}

void listing_close(struct listing *listing)
{
    stream_flush(&listing->out);
    ARRAY_EACH (name, listing->names)
        free(name->text);
    phrases_free(&listing->leads);
    free(listing->values.items);
    free(listing->names.items);
    free(listing->durations);
    free(listing);
}
