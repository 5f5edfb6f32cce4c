/* Opens an ELF file and its separate debug file, and reads their headers. */
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <libdeflate.h>
#include <sys/mman.h>
#include <unistd.h>

#include "objgrind/binary/debug_info.h"
#include "objgrind/binary/source.h"

#define DEBUG_ROOT "/usr/lib/debug"

int compare_leading_address(const void *left, const void *right)
{
    return compare_values(*(const uint64_t *)left, *(const uint64_t *)right);
}

static const char *section_name(Elf *elf, const GElf_Shdr *header)
{
    size_t names;
    const char *name =
        elf_getshdrstrndx(elf, &names) ? NULL : elf_strptr(elf, names, header->sh_name);
    return name ? name : "";
}

Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, header) && header->sh_type != SHT_NOBITS &&
            strcmp(section_name(elf, header), name) == 0)
            return section;
    return NULL;
}

const uint8_t *binary_bytes_at(const struct binary *binary, uint64_t address, uint64_t bytes)
{
    vector_for_each (segment, &binary->segments) {
        uint64_t offset = address - segment->address;
        if (offset < segment->file_bytes && bytes <= segment->file_bytes - offset)
            return binary->image + segment->file_offset + offset;
    }
    return NULL;
}

static void elf_file_close(struct elf_file *file)
{
    if (!file->elf)
        return;
    elf_end(take(file->elf));
    if (file->descriptor >= 0)
        close(file->descriptor);
}

/*
 * `cp` overwrites a file in place, which would change or cut short what libelf has mapped. So
 * the mapping is exchanged for a copy. Installers rename instead, as linkers do.
 */
static bool detach_mapping(const struct elf_file *file)
{
    enum {
        LARGEST_COPY = 32 << 20
    };
    size_t bytes;
    char *contents = elf_rawfile(file->elf, &bytes);
    if (!contents || file->is_installed || bytes > LARGEST_COPY)
        return true;
    return mmap(contents, bytes, PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_POPULATE, -1, 0) != MAP_FAILED &&
           pread(file->descriptor, contents, bytes, 0) == (ssize_t)bytes;
}

static bool is_installed_path(const char *path)
{
    return starts_with(path, "/usr/lib") || starts_with(path, "/usr/bin/");
}

static struct error *elf_file_open(struct elf_file *file, const char *path)
{
    file->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file->descriptor < 0)
        return error_errno("%s", path);
    if (fstat(file->descriptor, &file->status) == 0 && S_ISREG(file->status.st_mode))
        file->elf = elf_begin(file->descriptor, ELF_C_READ_MMAP, NULL);
    const Elf64_Ehdr *header = elf64_getehdr(file->elf);
    file->is_installed = is_installed_path(path);
    if (header && header->e_machine == EM_X86_64 && detach_mapping(file))
        return NULL;
    elf_end(take(file->elf));
    close(file->descriptor);
    return error_new("%s is not an x86-64 ELF file", path);
}

static const char *read_build_id(struct binary *binary, Elf *elf)
{
    const void *id;
    ssize_t bytes = dwelf_elf_gnu_build_id(elf, &id);
    return bytes > 0 ? spell_hexadecimal(arena_alloc(&binary->arena, 2 * bytes + 1), id, bytes)
                     : NULL;
}

static bool debug_file_matches(struct binary *binary, GElf_Word checksum)
{
    if (binary->build_id) {
        const char *id = read_build_id(binary, binary->debug_file.elf);
        return id && strcmp(id, binary->build_id) == 0;
    }
    size_t bytes;
    const char *contents = elf_rawfile(binary->debug_file.elf, &bytes);
    return contents && libdeflate_crc32(0, contents, bytes) == checksum;
}

static void try_debug_file(struct binary *binary, const char *path, GElf_Word checksum)
{
    if (binary->debug_file.elf)
        return;
    error_free(elf_file_open(&binary->debug_file, path));
    if (binary->debug_file.elf && !debug_file_matches(binary, checksum))
        elf_file_close(&binary->debug_file);
}

/* Looks where gdb does, and never on the network. */
static void find_debug_file(struct binary *binary, const char *path)
{
    struct arena *arena = &binary->arena;
    const char *id = binary->build_id;
    if (id)
        try_debug_file(binary,
                       arena_format(arena, DEBUG_ROOT "/.build-id/%.2s/%s.debug", id, id + 2), 0);
    GElf_Word checksum;
    const char *link = dwelf_elf_gnu_debuglink(binary->file.elf, &checksum);
    AUTO_FREE char *folder = link ? realpath(path, NULL) : NULL;
    if (!folder)
        return;
    *strrchr(folder, '/') = '\0';
    try_debug_file(binary, arena_format(arena, "%s/.debug/%s", folder, link), checksum);
    try_debug_file(binary, arena_format(arena, DEBUG_ROOT "%s/%s", folder, link), checksum);
    try_debug_file(binary, arena_format(arena, "%s/%s", folder, link), checksum);
}

static void read_segments(struct binary *binary)
{
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(binary->file.elf, i, &header); i++) {
        if (header.p_type == PT_TLS)
            binary->tls =
                (struct binary_tls){header.p_vaddr, header.p_memsz, max(header.p_align, 1)};
        if (header.p_type != PT_LOAD)
            continue;
        uint64_t in_file = binary->image_bytes - min(header.p_offset, binary->image_bytes);
        vector_push(&binary->segments, {.address = header.p_vaddr,
                                        .memory_bytes = header.p_memsz,
                                        .file_offset = header.p_offset,
                                        .file_bytes = min(header.p_filesz, in_file),
                                        .executable = header.p_flags & PF_X});
    }
}

static void read_sections(struct binary *binary)
{
    Elf *elf = binary->file.elf;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC))
            continue;
        /* .tbss has an address but takes up none. */
        if (header.sh_size && !(header.sh_type == SHT_NOBITS && header.sh_flags & SHF_TLS))
            vector_push(&binary->sections,
                        {section_name(elf, &header), header.sh_addr, header.sh_size});
    }
}

static struct binary *binary_new(const char *path, struct elf_file file, struct elf_file debug_file)
{
    struct binary *binary = xcalloc(1, sizeof(*binary));
    binary->file = file;
    binary->debug_file = debug_file;
    binary->image = (const uint8_t *)elf_rawfile(file.elf, &binary->image_bytes);
    binary->build_id = read_build_id(binary, file.elf);
    read_segments(binary);
    read_sections(binary);
    GElf_Shdr header;
    if (!elf_section_named(file.elf, ".debug_info", &header))
        find_debug_file(binary, path);
    binary->has_own_debug_info = binary_has_debug_info(binary) &&
                                 !(binary->debug_file.elf && binary->debug_file.is_installed);
    read_symbols(binary);
    return binary;
}

struct error *binary_open(const char *path, struct binary **binary)
{
    elf_version(EV_CURRENT);
    struct elf_file file = {0};
    TRY(elf_file_open(&file, path));
    *binary = binary_new(path, file, (struct elf_file){0});
    return NULL;
}

/* From `path` instead, if it has been written there. */
static struct elf_file elf_file_from(const struct binary_copy *copy, const char *path)
{
    struct elf_file file = {.descriptor = -1};
    if (path) {
        error_free(elf_file_open(&file, path));
        return file;
    }
    file.elf = elf_memory((char *)copy->contents, copy->bytes);
    if (!elf64_getehdr(file.elf))
        elf_end(take(file.elf));
    return file;
}

struct error *binary_open_copies(const char *path, int64_t file_time, const binary_copies *copies,
                                 struct binary **binary)
{
    elf_version(EV_CURRENT);
    bool has_debug_file = copies->count > 1 && copies->items[1].role == COPY_OF_DEBUG_FILE;
    char *spread = spread_split_copies(copies, &copies->items[has_debug_file]);
    struct elf_file file = elf_file_from(copies->items, has_debug_file ? NULL : spread);
    file.status.st_mtim = (struct timespec){file_time / 1000000000, file_time % 1000000000};
    file.is_installed = is_installed_path(path);
    *binary = NULL;
    if (file.elf) {
        *binary = binary_new(path, file,
                             has_debug_file ? elf_file_from(&copies->items[1], spread)
                                            : (struct elf_file){0});
        vector_for_each (copy, copies)
            vector_push(&(*binary)->copies, *copy);
    }
    gather_split_copies(*binary, spread);
    return *binary ? NULL : error_new("the copy of %s is not an ELF file", path);
}

void binary_list_copies(struct binary *binary, binary_copies *copies)
{
    vector_push(copies, {COPY_OF_IMAGE, NULL, binary->image, binary->image_bytes});
    if (binary->debug_file.elf && !binary->debug_file.is_installed) {
        size_t bytes;
        const char *contents = elf_rawfile(binary->debug_file.elf, &bytes);
        vector_push(copies, {COPY_OF_DEBUG_FILE, NULL, contents, bytes});
    }
    list_source_copies(binary, copies);
    list_split_copies(binary, copies);
}

void binary_close(struct binary *binary)
{
    if (!binary)
        return;
    debug_info_free(binary->debug_info);
    source_files_free(binary->source_files);
    elf_file_close(&binary->file);
    elf_file_close(&binary->debug_file);
    vector_free(&binary->copies);
    vector_free(&binary->segments);
    vector_free(&binary->sections);
    vector_free(&binary->functions);
    vector_free(&binary->imports);
    vector_free(&binary->data_symbols);
    vector_free(&binary->tls_symbols);
    vector_free(&binary->loops);
    index_map_deinit(&binary->loop_numbers);
    string_table_deinit(&binary->strings);
    arena_deinit(&binary->arena);
    free(binary);
}

const char *binary_build_id(const struct binary *binary)
{
    return binary->build_id;
}

int64_t binary_file_time(const struct binary *binary)
{
    return nanoseconds(binary->file.status.st_mtim);
}

const struct binary_tls *binary_tls(const struct binary *binary)
{
    return &binary->tls;
}

size_t binary_segments(const struct binary *binary, const struct binary_segment **segments)
{
    *segments = binary->segments.items;
    return binary->segments.count;
}

size_t binary_sections(const struct binary *binary, const struct binary_section **sections)
{
    *sections = binary->sections.items;
    return binary->sections.count;
}
