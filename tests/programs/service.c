/* Runs transactions on two threads until the file "stop" exists, and loads ./plugin.so once the
 * file "load" does. Exits with 1 if its own arithmetic went wrong. */
#include <dlfcn.h>
#include <nanolap.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#ifdef PLUGIN
void plugin_work(void);
void plugin_work(void)
{
    NANOLAP_PROBE(order_plugged);
    NANOLAP_PROBE(extra);
}
#else
static atomic_bool is_stopping, went_wrong;
static void (*_Atomic plugin_work)(void);

static uint64_t handle(uint64_t number)
{
    NANOLAP_BEGIN(received);
    NANOLAP_DATA(order_parsed, number);
    {
        NANOLAP_SCOPE(risk);
        number *= 3;
    }
    NANOLAP_SUSPEND(queued, &number);
    NANOLAP_RESUME(dequeued, &number);
    NANOLAP_DATA(order_booked, number);
    NANOLAP_END(sent);
    return number;
}

static void *serve(void *pause)
{
    for (uint64_t number = 0; !is_stopping; number++) {
        if (handle(number) != 3 * number)
            went_wrong = 1;
        if (plugin_work)
            plugin_work();
        if (pause || number % 16 == 0)
            usleep(pause ? 200 : 1);
    }
    return NULL;
}

/* With any argument it works harder. */
int main(int argc, char **argv)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, serve, argc > 1 ? NULL : argv);
    for (int turn = 0; turn < 20000 && access("stop", F_OK) != 0; turn++) {
        void *plugin =
            plugin_work || access("load", F_OK) != 0 ? NULL : dlopen("./plugin.so", RTLD_NOW);
        if (plugin) {
            plugin_work = (void (*)(void))dlsym(plugin, "plugin_work");
            rename("load", "loaded");
        }
        usleep(5000);
    }
    is_stopping = 1;
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return went_wrong;
}
#endif
