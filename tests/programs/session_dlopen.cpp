// The header as C++11, and the library loaded after the program has begun.
#include <dlfcn.h>
#include <nanolap.h>
#include <nanolap_session.h>

#define FIND(name) reinterpret_cast<decltype(&name)>(dlsym(library, #name))

int main(int, char **argv)
{
    void *library = dlopen(argv[1], RTLD_NOW);
    nanolap_options options{};
    options.size = sizeof(options);
    options.path = "t.lap";
    options.callback = [](const nanolap_timeline *, void *) {};
    if (!library || FIND(nanolap_start)(&options) != 0)
        return 1;
    dlclose(library);
    for (int i = 0; i < 10; i++) {
        NANOLAP_TXN_SCOPE(request);
    }
}
