#include "objgrind/engine/preparation.h"

#include "objgrind/base/parallel.h"

typedef VECTOR(uint32_t) function_list;

struct preparation {
    const struct modules *modules;
    function_list *functions; /* For each module */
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

static void prepare_module(void *data, size_t module)
{
    struct preparation *work = data;
    vector_for_each (function, &work->functions[module])
        prepare_function(work->modules, *function);
    vector_free(&work->functions[module]);
}

void prepare_modules(struct code *code)
{
    const struct modules *modules = code->modules;
    AUTO_FREE function_list *functions = xcalloc(modules->all.count, sizeof(*functions));
    while (code->prepared_segments < code->details.count) {
        uint32_t function = code->details.items[code->prepared_segments++].function;
        vector_push(&functions[modules->functions.items[function].module], function);
    }
    parallel_for(modules->all.count, prepare_module, &(struct preparation){modules, functions});
}
