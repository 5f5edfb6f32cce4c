#include "placement/solver/module_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>

#include "objgrind/base/memory.h"
#include "objgrind/base/text.h"

static bool is_of_build(Elf *elf, const char *build_id)
{
    const void *id;
    ssize_t bytes = dwelf_elf_gnu_build_id(elf, &id);
    if (bytes <= 0)
        return false;
    AUTO_FREE char *own = spell_hexadecimal(xcalloc(2 * bytes + 1, 1), id, bytes);
    return strcasecmp(own, build_id) == 0;
}

struct error *module_file_open(const char *path, const char *build_id, Elf **elf)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return error_errno("file offsets are read from %s", path);
    elf_version(EV_CURRENT);
    *elf = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    if (!*elf || (build_id && !is_of_build(*elf, build_id)) || elf_cntl(*elf, ELF_C_FDREAD) != 0)
        module_file_close(elf);
    close(descriptor);
    return *elf ? NULL : error_new("%s is not the build that was profiled", path);
}

void module_file_close(Elf **elf)
{
    elf_end(take(*elf));
}
