#include "objgrind/engine/preparation.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    HELPERS = 2
};

typedef VECTOR(const struct binary_function *) function_list;

struct preparation {
    const struct modules *modules;
    function_list *functions; /* For each module */
    atomic_size_t next_module;
};

static void *prepare(void *argument)
{
    struct preparation *work = argument;
    for (size_t module; (module = work->next_module++) < work->modules->all.count;) {
        struct binary *binary = modules_binary(work->modules, module);
        vector_for_each (function, &work->functions[module]) {
            binary_function_source(binary, *function);
            binary_loop_at(binary, (*function)->address);
        }
        vector_free(&work->functions[module]);
    }
    return NULL;
}

void prepare_modules(const struct code *code)
{
    const struct modules *modules = code->modules;
    AUTO_FREE function_list *functions = xcalloc(modules->all.count, sizeof(*functions));
    AUTO_FREE bool *listed = xcalloc(modules->functions.count, sizeof(*listed));
    vector_for_each (details, &code->details) {
        const struct function *function = &modules->functions.items[details->function];
        if (!details->swept_runs || !function->extent || listed[details->function])
            continue;
        listed[details->function] = true;
        vector_push(&functions[function->module], function->extent);
    }
    struct preparation work = {modules, functions, 0};
    pthread_t helpers[HELPERS];
    size_t started = 0;
    while (started < HELPERS && pthread_create(&helpers[started], NULL, prepare, &work) == 0)
        started++;
    prepare(&work);
    while (started)
        pthread_join(helpers[--started], NULL);
}
