/* Loads, runs and unloads each library in turn, so that they take the same addresses. */
#include <dlfcn.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        if (!library)
            return 1;
        ((void (*)(void))dlsym(library, "run_plugin"))();
        dlclose(library);
    }
    return 0;
}
