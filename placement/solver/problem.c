#include "placement/solver/problem.h"

/* Sums of pages stay exact in a double, and sums of cycles in a signed integer. */
#define MAX_PAGES 0x1p52
#define MAX_CYCLES 0x1p62

struct error *problem_check(const struct problem *problem)
{
    double pages = 0, cycles = 0, load_latency = 0, store_latency = 0;
    for (unsigned i = 0; i < problem->memories.count; i++) {
        load_latency = fmax(load_latency, problem->memories.list[i].load_latency);
        store_latency = fmax(store_latency, problem->memories.list[i].store_latency);
    }
    vector_for_each (object, &problem->workload.objects) {
        pages += object->pages;
        cycles += object->load_misses * load_latency + object->stores * store_latency;
        if (pages > MAX_PAGES || pages * problem->memories.page > 0x1p63)
            return error_new("with '%s', the objects pass 2^52 pages or 8 EiB", object->name);
        if (cycles > MAX_CYCLES)
            return error_new("with '%s', the stall cycles could pass 2^62", object->name);
    }
    return NULL;
}

void problem_deinit(struct problem *problem)
{
    memories_deinit(&problem->memories);
    workload_deinit(&problem->workload);
}

uint64_t problem_baseline(const struct problem *problem)
{
    uint64_t cycles = 0;
    vector_for_each (object, &problem->workload.objects)
        cycles += stall_cycles(object, &problem->memories.list[problem->memories.default_memory]);
    return cycles;
}

static void object_costs(const struct problem *problem, const struct workload_object *object,
                         double *costs)
{
    for (unsigned i = 0; i < problem->memories.count; i++) {
        bool allowed = object->pin == NO_INDEX || object->pin == i;
        costs[i] = allowed ? (double)stall_cycles(object, &problem->memories.list[i]) : INFINITY;
    }
}

struct life_event {
    uint64_t time;
    uint32_t item;
    bool is_death;
};

static int by_time(const void *a, const void *b)
{
    const struct life_event *left = a, *right = b;
    return compare_values(left->time, right->time) ?: left->is_death - right->is_death;
}

/* Memory is fullest just before a death that follows a birth. Only those moments count. */
static void number_moments(struct packing_model *model, const struct workload *workload)
{
    AUTO_VECTOR(struct life_event, events);
    for (size_t i = 0; i < model->object_of_item.count; i++) {
        const struct workload_object *object =
            &workload->objects.items[model->object_of_item.items[i]];
        vector_push(&events, (struct life_event){object->born, i, false});
        vector_push(&events, (struct life_event){object->died, i, true});
    }
    vector_sort(&events, by_time);
    uint32_t moment = 0;
    vector_for_each (event, &events) {
        struct item *item = &model->packing.items.items[event->item];
        moment += !event->is_death && event > events.items && event[-1].is_death;
        *(event->is_death ? &item->last : &item->first) = moment;
    }
    model->packing.moments = moment + 1;
}

void model_init(struct packing_model *model, const struct problem *problem)
{
    *model = (struct packing_model){.packing.bins = problem->memories.count};
    for (unsigned i = 0; i < problem->memories.count; i++)
        model->packing.capacity[i] = fmin(memory_pages(&problem->memories, i), MAX_PAGES);
    vector_for_each (object, &problem->workload.objects) {
        if (!object->pages)
            continue;
        double costs[MAX_MEMORIES];
        object_costs(problem, object, costs);
        packing_add(&model->packing, (struct item){.pages = object->pages}, costs);
        vector_push(&model->object_of_item, object - problem->workload.objects.items);
    }
    number_moments(model, &problem->workload);
}

void model_interpret(const struct packing_model *model, const struct problem *problem,
                     const uint8_t *bin_of, uint8_t *memory_of)
{
    for (size_t i = 0; i < problem->workload.objects.count; i++) {
        double costs[MAX_MEMORIES];
        object_costs(problem, &problem->workload.objects.items[i], costs);
        memory_of[i] = problem->memories.default_memory;
        for (unsigned memory = 0; memory < problem->memories.count; memory++)
            memory_of[i] = costs[memory] < costs[memory_of[i]] ? memory : memory_of[i];
    }
    for (size_t i = 0; i < model->object_of_item.count; i++)
        memory_of[model->object_of_item.items[i]] = bin_of[i];
}

void model_deinit(struct packing_model *model)
{
    packing_deinit(&model->packing);
    vector_free(&model->object_of_item);
}
