/* Has no probes. It prints how many threads it has, and loads ./host_plugin on a second thread,
 * after the first has ended, if it is given an argument. */
#define NANOLAP_DISABLE
#include <dlfcn.h>
#include <pthread.h>

#include "host.h"

static void *load_late(void *first)
{
    pthread_join((pthread_t)first, NULL);
    void *plugin = dlopen("./host_plugin", RTLD_NOW);
    REQUIRE(plugin && dlclose(plugin) == 0);
    tell("fired", 2);
    return NULL;
}

int main(int argc, char **argv)
{
    (void)argv;
    pthread_t thread;
    printf("threads %ld\n", status_number("/proc/self/status", "Threads:"));
    if (argc > 1 && pthread_create(&thread, NULL, load_late, (void *)pthread_self()) == 0)
        pthread_exit(NULL);
    return 0;
}
