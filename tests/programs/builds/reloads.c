/* Runs ./plugin.so twice. In between it runs a command or, given none, moves next.so there. */
#include <dlfcn.h>
#include <stdio.h>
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
    if (argc > 1 ? system(argv[1]) : rename("next.so", "plugin.so"))
        return 1;
    run_plugin();
    return 0;
}
