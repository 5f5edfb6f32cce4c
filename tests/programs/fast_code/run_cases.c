/* Runs the cases of generate.awk from awkward values, and prints a hash of all that each leaves. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

extern const int case_count;
extern void *const cases[];

struct machine {
    uint64_t integers[16], vectors[16][4], stack[16];
} machine;
_Alignas(32) uint64_t data[320];
const uint32_t modes[] = {0x1f80, 0x3f80, 0x5f80, 0x7f80};
const struct {
    float narrow;
    double wide;
} third = {1.0F / 3, 1.0 / 3};

void run_case(void *code);
__asm__(".macro move from, to, outward\n"
        ".if \\outward; mov \\to, \\from; .else; mov \\from, \\to; .endif\n"
        ".endm\n"
        ".macro move_machine outward\n"
        ".set at, machine\n"
        ".irp name, ax, cx, dx, bx, bp, si, di, 8, 9, 10, 11, 12, 13, 14, 15\n"
        "move at, %r\\name, \\outward; .set at, at + 8\n"
        ".endr\n"
        ".irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15\n"
        ".set at, machine + 128 + 32 * \\n\n"
        ".if \\outward; vmovups %ymm\\n, at; .else; vmovups at, %ymm\\n; .endif\n"
        ".endr\n"
        ".endm\n"
        ".text; .globl end_case\n"
        "run_case: .irp name, bx, bp, 12, 13, 14, 15, di; push %r\\name; .endr\n"
        "sub $128, %rsp; mov $machine + 640, %esi; mov %rsp, %rdi; mov $16, %ecx; rep movsq\n"
        "move_machine 0; jmp *128(%rsp)\n"
        "end_case: move_machine 1\n"
        "mov %rsp, %rsi; mov $machine + 640, %edi; mov $16, %ecx; rep movsq; add $128, %rsp\n"
        ".irp name, di, 15, 14, 13, 12, bp, bx; pop %r\\name; .endr\n"
        "vzeroupper; ret");

static uint64_t next_random(void)
{
    static uint64_t state = 88172645463325252;
    state ^= state << 13;
    state ^= state >> 7;
    return state ^= state << 17;
}

static uint64_t awkward_value(void)
{
    uint64_t choice = next_random(), bit = 1ULL << ((8 << (choice >> 8) % 4) - 1);
    double number = (double)(int16_t)(choice >> 16) / 8;
    switch (choice % 8) {
    case 0:
        return (choice >> 8) % 4 - 1;
    case 1:
        return bit - (choice >> 16) % 2;
    case 2:
    case 3:
        memcpy(&choice, &number, sizeof(choice));
        return choice;
    default:
        return next_random();
    }
}

static uint64_t hash_words(uint64_t hash, const uint64_t *words, size_t bytes)
{
    for (size_t i = 0; i < bytes / sizeof(*words); i++) {
        hash = (hash ^ words[i]) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 29;
    }
    return hash;
}

int main(void)
{
    enum {
        POOL_WORDS = 4096,
        RUNS = 6
    };
    static uint64_t pool[POOL_WORDS + sizeof(data) / sizeof(*data)];
    for (size_t i = 0; i < sizeof(pool) / sizeof(*pool); i++)
        pool[i] = awkward_value();
    for (int i = 0; i < case_count; i++) {
        uint64_t hash = 0;
        for (int run = 0; run < RUNS; run++) {
            memcpy(&machine, pool + next_random() % POOL_WORDS, sizeof(machine));
            memcpy(data, pool + next_random() % POOL_WORDS, sizeof(data));
            run_case(cases[i]);
            hash = hash_words(hash, (const uint64_t *)&machine, sizeof(machine));
            hash = hash_words(hash, data, sizeof(data));
        }
        printf("case_%d %016lx\n", i, hash);
    }
}
