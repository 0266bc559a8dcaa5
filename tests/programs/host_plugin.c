/* A plugin for host_steps.c, with probes in its constructor and destructor too. */
#include <nanolap.h>

long plugin_call(void);

__attribute__((constructor)) static void loaded(void)
{
    NANOLAP_BEGIN(plugin_loaded);
}

__attribute__((destructor)) static void unloading(void)
{
    NANOLAP_END(plugin_unloading);
}

/* Returns how many events one load, call and unload fire. */
long plugin_call(void)
{
    NANOLAP_SCOPE(plugin_called);
    return 4;
}
