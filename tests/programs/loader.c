/* Loads a library, calls a function of it as if that were main, and unloads it; twice. */
#include <dlfcn.h>

int main(int argc, char **argv)
{
    for (int round = 0; argc > 2 && round < 2; round++) {
        void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
        int (*function)(int, char **) = library ? dlsym(library, argv[2]) : 0;
        if (!function || function(1, argv) != 0)
            return 1;
        dlclose(library);
    }
    return 0;
}
