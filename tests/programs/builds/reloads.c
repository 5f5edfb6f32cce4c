/* Runs ./plugin.so, then the command that it is given, and then ./plugin.so if there is one. */
#include <dlfcn.h>
#include <stdlib.h>

static void run_plugin(void)
{
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    if (!plugin)
        return;
    ((void (*)(void))dlsym(plugin, "run"))();
    dlclose(plugin);
}

int main(int argc, char **argv)
{
    run_plugin();
    if (argc < 2 || system(argv[1]) != 0)
        return 1;
    run_plugin();
    return 0;
}
