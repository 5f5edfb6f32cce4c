#include "tests/unit/profiles.h"

#include <sys/mman.h>
#include <unistd.h>

#include "tests/unit/unit.h"

enum {
    IDENTITIES = 7, /* A prime, so that any step visits each once */
    PRESENT = 5,
    COST_ROWS = 40,
};

struct error *profile_from_text(struct profile *profile, const char *text)
{
    int file = memfd_create("profile", 0);
    ck_assert_int_eq(write(file, text, strlen(text)), strlen(text));
    AUTO_FREE char *path = xformat("/proc/self/fd/%d", file);
    struct error *error = profile_read(profile, path);
    close(file);
    return error;
}

char *profile_to_text(const struct profile *profile, void (*write)(const struct profile *, FILE *))
{
    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    write(profile, stream);
    ck_assert_int_eq(fclose(stream), 0);
    return text;
}

static void add_identity(struct profile *profile, unsigned identity, uint64_t *seed)
{
    const char *name = arena_format(&profile->strings.arena, "name%u", identity);
    struct source_position source = {"/src/a.c", identity + 1};
    uint32_t function =
        vector_push(&profile->functions,
                    (struct profile_function){.name = name, .module = NO_INDEX, .source = source});
    uint32_t loop =
        vector_push(&profile->loops, (struct profile_loop){function, NO_INDEX, name, 16, source});
    vector_push(&profile->instructions,
                (struct profile_instruction){function, NO_INDEX, 8, source});
    vector_push(&profile->instructions, (struct profile_instruction){function, loop, 16, source});
    vector_push(&profile->objects, (struct profile_object){.name = name,
                                                           .kind = identity,
                                                           .module = NO_INDEX,
                                                           .bytes = 1 + random_below(seed, 99)});
}

static uint32_t random_counts(struct profile *profile, uint64_t *seed)
{
    struct costs costs = {0};
    for (unsigned event = 0; event < EVENT_COUNT; event++)
        costs.of[event] =
            random_below(seed, 3) ? 0 : random_below(seed, 2ULL << random_below(seed, 40));
    return profile_store_counts(profile, &costs);
}

void random_profile(struct profile *profile, uint64_t seed)
{
    *profile = (struct profile){
        .source = "simulation", .complete = true, .events = UINT64_MAX >> (64 - EVENT_COUNT)};
    unsigned first = random_below(&seed, IDENTITIES),
             step = 1 + random_below(&seed, IDENTITIES - 1);
    for (unsigned i = 0; i < PRESENT; i++)
        add_identity(profile, (first + i * step) % IDENTITIES, &seed);
    for (unsigned i = 0; i < COST_ROWS; i++) {
        uint32_t instruction = random_below(&seed, profile->instructions.count);
        uint32_t other = random_below(&seed, PRESENT), counts = random_counts(profile, &seed);
        vector_push(&profile->costs,
                    (struct profile_cost){instruction, i % 4 ? other : NO_INDEX, counts});
        vector_push(&profile->calls, (struct profile_call){instruction, other, i, counts});
    }
}
