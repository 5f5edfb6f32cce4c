#include "objgrind/engine/preparation.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    HELPERS = 2
};

typedef VECTOR(uint32_t) function_list;

struct preparation {
    const struct modules *modules;
    function_list *functions; /* For each module */
    atomic_size_t next_module;
};

void prepare_function(const struct modules *modules, uint32_t function)
{
    const struct binary_function *extent = modules->functions.items[function].extent;
    struct binary *binary = modules_binary(modules, modules->functions.items[function].module);
    if (!extent)
        return;
    binary_function_source(binary, extent);
    binary_loop_at(binary, extent->address);
}

void prepare_next(struct code *code, const struct objects *objects)
{
    if (code->prepared_segments < code->details.count) {
        prepare_function(code->modules, code->details.items[code->prepared_segments++].function);
        return;
    }
    const struct object *object = &objects->all.items[code->prepared_objects++];
    if (object->symbol)
        binary_symbol_variable(modules_binary(code->modules, object->module), object->symbol);
}

static void *prepare(void *argument)
{
    struct preparation *work = argument;
    for (size_t module; (module = work->next_module++) < work->modules->all.count;) {
        vector_for_each (function, &work->functions[module])
            prepare_function(work->modules, *function);
        vector_free(&work->functions[module]);
    }
    return NULL;
}

void prepare_modules(struct code *code)
{
    const struct modules *modules = code->modules;
    AUTO_FREE function_list *functions = xcalloc(modules->all.count, sizeof(*functions));
    while (code->prepared_segments < code->details.count) {
        uint32_t function = code->details.items[code->prepared_segments++].function;
        vector_push(&functions[modules->functions.items[function].module], function);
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
