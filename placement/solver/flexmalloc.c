/*
 * FlexMalloc's locations file, in the style that names return addresses by file offset.
 *
 * FlexMalloc unwinds as many frames as its longest line has, and matches only lines of that
 * length. So every context is cut to one depth: the one at which the objects that can still be
 * told apart keep most of the plan's effect.
 */
#include <inttypes.h>

#include "placement/solver/module_file.h"
#include "placement/solver/plan.h"

enum {
    DISPUTED = MAX_MEMORIES,
    WRITTEN
};

struct exporter {
    const struct problem *problem;
    const uint8_t *memory_of;
    uint32_t depth;
    struct index_map memory_of_stack; /* By hash */
    Elf **files;                      /* For each module, once it is needed */
};

static void exporter_deinit(struct exporter *exporter)
{
    index_map_deinit(&exporter->memory_of_stack);
    for (size_t i = 0; i < exporter->problem->workload.modules.count; i++)
        module_file_close(&exporter->files[i]);
    free(exporter->files);
}

static unsigned memory_of_object(const struct exporter *exporter,
                                 const struct workload_object *object)
{
    return exporter->memory_of[object - exporter->problem->workload.objects.items];
}

/* 0 unless a context starts at `first` and has the depth, all of it in files. */
static uint64_t hash_stack(const struct exporter *exporter, const struct workload_object *object,
                           const struct context_frame *first)
{
    uint64_t hash = 0;
    for (const struct context_frame *frame = first; frame < first + exporter->depth; frame++) {
        if (frame > vector_last(&object->frames) || frame->depth != frame - first ||
            frame->at.module == NO_INDEX)
            return 0;
        hash = hash_mix(hash_mix(hash, frame->at.module), frame->at.address);
    }
    return hash;
}

static void cut_stacks(struct exporter *exporter, uint32_t depth)
{
    exporter->depth = depth;
    index_map_deinit(&exporter->memory_of_stack);
    vector_for_each (object, &exporter->problem->workload.objects) {
        unsigned memory = memory_of_object(exporter, object);
        vector_for_each (frame, &object->frames) {
            uint64_t hash = hash_stack(exporter, object, frame);
            if (hash && index_map_intern(&exporter->memory_of_stack, hash, memory) != memory)
                index_map_put(&exporter->memory_of_stack, hash, DISPUTED);
        }
    }
}

static bool is_moved(const struct exporter *exporter, const struct workload_object *object)
{
    return memory_of_object(exporter, object) != exporter->problem->memories.default_memory;
}

static bool can_be_named(const struct exporter *exporter, const struct workload_object *object)
{
    vector_for_each (frame, &object->frames) {
        uint64_t hash = hash_stack(exporter, object, frame);
        if (!frame->depth && (!hash || index_map_get(&exporter->memory_of_stack, hash) == DISPUTED))
            return false;
    }
    return object->kind == OBJECT_HEAP && object->frames.count;
}

static double effect_kept(const struct exporter *exporter)
{
    double effect = 0;
    vector_for_each (object, &exporter->problem->workload.objects) {
        if (is_moved(exporter, object) && can_be_named(exporter, object))
            effect += (double)object->load_misses + object->pages;
    }
    return effect;
}

static void choose_depth(struct exporter *exporter)
{
    uint32_t deepest = 1, best = 1;
    vector_for_each (object, &exporter->problem->workload.objects) {
        vector_for_each (frame, &object->frames)
            deepest = max(deepest, frame->depth + 1);
    }
    double most = 0;
    for (uint32_t depth = 1; depth <= min(deepest, 100); depth++) {
        cut_stacks(exporter, depth);
        double effect = effect_kept(exporter);
        best = effect > most ? depth : best;
        most = max(most, effect);
    }
    cut_stacks(exporter, best);
}

static struct error *open_module(const struct workload_module *module, Elf **file)
{
    if (!module->path || strpbrk(module->path, "!@:#\n"))
        return error_new("FlexMalloc cannot read the path '%s'", module->path ?: "");
    return module_file_open(module->path, module->build_id, file);
}

static struct error *write_frame(struct exporter *exporter, struct module_address at, FILE *stream)
{
    const struct workload_module *module = &exporter->problem->workload.modules.items[at.module];
    Elf **file = &exporter->files[at.module];
    if (!*file)
        TRY(open_module(module, file));
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(*file, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && at.address - segment.p_vaddr < segment.p_filesz) {
            fprintf(stream, "%s!%08" PRIx64, module->path,
                    at.address - segment.p_vaddr + segment.p_offset);
            return NULL;
        }
    }
    return error_new("%s has no code at 0x%" PRIx64, module->path, at.address);
}

static const char *allocator_of(const struct memories *memories, unsigned index)
{
    if (memories->list[index].allocator)
        return memories->list[index].allocator;
    return index < memories->default_memory ? "memkind/hbwmalloc" : "memkind/pmem";
}

static struct error *write_object(struct exporter *exporter, const struct workload_object *object,
                                  FILE *stream)
{
    vector_for_each (first, &object->frames) {
        uint64_t hash = hash_stack(exporter, object, first);
        if (!hash || index_map_get(&exporter->memory_of_stack, hash) == WRITTEN)
            continue;
        index_map_put(&exporter->memory_of_stack, hash, WRITTEN);
        for (uint32_t i = 0; i < exporter->depth; i++) {
            fputs(i ? " > " : "", stream);
            TRY(write_frame(exporter, first[i].at, stream));
        }
        fprintf(stream, " @ %s\n",
                allocator_of(&exporter->problem->memories, memory_of_object(exporter, object)));
    }
    return NULL;
}

struct error *plan_export_flexmalloc(const struct problem *problem, const uint8_t *memory_of,
                                     FILE *stream, struct left_out *left_out)
{
    CLEANUP(exporter_deinit)
    struct exporter exporter = {.problem = problem,
                                .memory_of = memory_of,
                                .files =
                                    xcalloc(problem->workload.modules.count + 1, sizeof(Elf *))};
    choose_depth(&exporter);
    size_t written = 0;
    vector_for_each (object, &problem->workload.objects) {
        if (!is_moved(&exporter, object))
            continue;
        if (can_be_named(&exporter, object)) {
            TRY(write_object(&exporter, object, stream));
            written++;
        } else {
            leave_out(left_out, object);
        }
    }
    return written ? NULL : error_new("the plan moves no heap object whose call stack is known");
}
