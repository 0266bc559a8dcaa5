/* Calls a function of each library that it is given, and unloads each before the next, so that they
 * share an address. Built with -DPLUGIN=NAME, it is such a library. */
#include <dlfcn.h>

#ifdef PLUGIN
void PLUGIN(void)
{
}

void (*const entry)(void) = PLUGIN;
#else
int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        void (*const *entry)(void) = library ? dlsym(library, "entry") : 0;
        if (!entry)
            return 1;
        (*entry)();
        dlclose(library);
    }
    return 0;
}
#endif
