#include "placement/runtime/modules.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "objgrind/base/text.h"
#include "placement/runtime/regions.h"

enum {
    EXIT_REFUSED = 2
};

static void find_build_id(const char *notes, const Elf64_Phdr *segment, char *hexadecimal)
{
    size_t unit = max(segment->p_align, 4);
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= segment->p_memsz;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(notes + at);
        at = round_up(at + sizeof(*note) + note->n_namesz, unit);
        if (note->n_type == NT_GNU_BUILD_ID && strcmp((char *)(note + 1), "GNU") == 0)
            spell_hexadecimal(hexadecimal, notes + at, min(note->n_descsz, MAX_BUILD_ID_BYTES));
        at = round_up(at + note->n_descsz, unit);
    }
}

/* The plan's number for a loaded module, or NO_INDEX after noting any that it is a rebuild of. */
static uint32_t identify(const struct dl_phdr_info *loaded)
{
    char build_id[2 * MAX_BUILD_ID_BYTES + 1] = "", path[PATH_MAX];
    for (const Elf64_Phdr *at = loaded->dlpi_phdr; at < loaded->dlpi_phdr + loaded->dlpi_phnum;
         at++) {
        if (at->p_type == PT_NOTE)
            find_build_id((const char *)loaded->dlpi_addr + at->p_vaddr, at, build_id);
    }
    size_t count = table_count(&plan, PART_MODULES);
    for (size_t i = 0; *build_id && i < count; i++) {
        if (strcmp(plan.modules[i].build_id, build_id) == 0)
            return i;
    }
    if (!realpath(*loaded->dlpi_name ? loaded->dlpi_name : "/proc/self/exe", path))
        return NO_INDEX;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(plan.modules[i].name, basename(path)) != 0)
            continue;
        if (!*build_id && !*plan.modules[i].build_id)
            return i;
        plan.modules[i].other_build_loaded = true;
    }
    return NO_INDEX;
}

/* Until they are written, initialised data are the file's pages, which obey no binding. */
static void make_private(const struct dl_phdr_info *loaded, uintptr_t start, uintptr_t end)
{
    for (const Elf64_Phdr *at = loaded->dlpi_phdr; at < loaded->dlpi_phdr + loaded->dlpi_phnum;
         at++) {
        if (at->p_type == PT_LOAD && at->p_flags & PF_W &&
            start - loaded->dlpi_addr - at->p_vaddr < at->p_filesz)
            madvise((void *)start, end - start, MADV_POPULATE_WRITE);
    }
}

/* Its first and last page stay where they are if it shares them. */
static void bind_static(const struct dl_phdr_info *loaded, uint32_t index)
{
    const struct table_object *object = &plan.objects[index];
    uintptr_t origin = loaded->dlpi_addr + object->address, start = round_up(origin, PAGE_BYTES);
    uintptr_t end = (origin + object->planned_bytes) & -PAGE_BYTES;
    if (start >= end)
        return;
    regions_adopt(index, origin, start, end);
    make_private(loaded, start, end);
}

static int start_module(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size, (void)context;
    uint32_t module = identify(loaded);
    if (module == NO_INDEX)
        return 0;
    plan.modules[module].loaded = true;
    for (size_t i = 0; i < table_count(&plan, PART_OBJECTS); i++) {
        if (plan.objects[i].module == module)
            bind_static(loaded, i);
    }
    return 0;
}

void modules_start(void)
{
    dl_iterate_phdr(start_module, NULL);
    for (size_t i = 0; i < table_count(&plan, PART_MODULES); i++) {
        const struct table_module *module = &plan.modules[i];
        if (module->needed && module->other_build_loaded && !module->loaded)
            _exit(EXIT_REFUSED);
    }
}

/* Takes no lock, as dl_iterate_phdr would, under whichever locks the program holds. */
uint32_t modules_find_site(uintptr_t return_address)
{
    struct dl_find_object found;
    if (!plan.site_by_key.slots || _dl_find_object((void *)(return_address - 1), &found) != 0)
        return NO_INDEX;
    const Elf64_Ehdr *header = found.dlfo_map_start;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return NO_INDEX;
    struct dl_phdr_info loaded = {.dlpi_addr = found.dlfo_link_map->l_addr,
                                  .dlpi_name = found.dlfo_link_map->l_name,
                                  .dlpi_phdr = (void *)((char *)header + header->e_phoff),
                                  .dlpi_phnum = header->e_phnum};
    int saved_errno = errno;
    uint32_t module = identify(&loaded);
    errno = saved_errno;
    if (module == NO_INDEX)
        return NO_INDEX;
    plan.modules[module].loaded = true;
    return index_map_get(&plan.site_by_key, site_key(module, return_address - loaded.dlpi_addr));
}
