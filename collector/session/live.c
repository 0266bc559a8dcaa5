#include "session/live.h"

static int live_explain(struct live *live, int status, struct error *error)
{
    live->has_failed |= status < 0;
    if (status < 0 && error)
        *error = live->error;
    return status;
}

int live_open(struct live *live, struct error *error)
{
    pthread_mutex_init(&live->lock, NULL);
    return live_explain(live, query_open(&live->query, &live->error), error);
}

int live_feed(void *context, const uint8_t *bytes, size_t size)
{
    struct live *live = context;
    int status = live->output ? live->output(live->context, bytes, size) : 0;
    if (status)
        return status;
    pthread_mutex_lock(&live->lock);
    status = live_explain(live, query_feed(&live->query, bytes, size), NULL);
    pthread_mutex_unlock(&live->lock);
    return status;
}

int live_close(struct live *live, struct error *error)
{
    pthread_mutex_lock(&live->lock);
    const int status = live->query.engine ? query_close(&live->query) : 0;
    pthread_mutex_unlock(&live->lock);
    return live_explain(live, status, error);
}

void live_free(struct live *live)
{
    query_free(&live->query);
    pthread_mutex_destroy(&live->lock);
}
