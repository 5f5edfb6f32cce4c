/* libFuzzer's entry points. FUZZ_TARGET names the target, which writes in the current folder. */
#include <stdio.h>

#include "analyzers/cli/command.h"
#include "objgrind/base/vector.h"
#include "tests/fuzz/fuzz.h"

int objgrind_main(int argc, char **argv);
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

static const struct target *target;

bool run_command(const char *const *words)
{
    AUTO_VECTOR(const char *, arguments);
    do
        vector_push(&arguments, *words);
    while (*words++);
    return objgrind_main(arguments.count - 1, (char **)arguments.items) != EXIT_BAD_INPUT;
}

void write_file(const char *path, const void *data, size_t size)
{
    /* A file that is truncated goes to the disk at its next close, on ext4. */
    remove(path);
    FILE *stream = fopen(path, "we");
    if (!stream || fwrite(data, 1, size, stream) != size || fclose(stream) != 0)
        abort();
}

int LLVMFuzzerInitialize(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    const char *name = getenv("FUZZ_TARGET") ?: "";
    for (target = targets; target->name; target++) {
        if (strcmp(target->name, name) == 0)
            return 0;
    }
    fprintf(stderr, "FUZZ_TARGET names no target: '%s'\n", name);
    exit(EXIT_BAD_INPUT);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    write_file(INPUT, data, size);
    target->run(data, size);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed)
{
    srandom(seed);
    return target->mutate(data, size, room);
}
