/* Does, by name, one of the things that take control from generated code, and prints the result. */
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>
#include <valgrind/valgrind.h>

#define APART __attribute__((noinline, noclone))

enum {
    PAGE = 4096
};

static char *map_page(void *where, int protection)
{
    return mmap(where, PAGE, protection, MAP_PRIVATE | MAP_ANONYMOUS | (where ? MAP_FIXED : 0), -1,
                0);
}

static char *guarded;
extern char at_store[], at_division[];

static void show_and_mend(int signal, siginfo_t *details, void *context)
{
    (void)details;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    printf("at %d, rax %lld, rsi %lld, r12 %lld\n",
           registers[REG_RIP] == (greg_t)(signal == SIGFPE ? at_division : at_store),
           registers[REG_RAX], registers[REG_RSI], registers[REG_R12]);
    registers[REG_RSI] += 5;
    mprotect(guarded, PAGE, PROT_READ | PROT_WRITE);
}

static APART void fault_twice(long start)
{
    long quotient;
    double sum;
    __asm__ volatile("cvtsi2sd %[start], %%xmm1; addsd %%xmm1, %%xmm1; lea 100(%[start]), %%rax\n"
                     "lea 7(%%rax), %%r12; mov $-5, %%rsi\n"
                     "at_store: mov %%rax, (%[page])\n"
                     "add %%r12, %%rax; addsd %%xmm1, %%xmm1; xor %%edx, %%edx\n"
                     "at_division: div %%rsi\n"
                     "movsd %%xmm1, %[sum]"
                     : "=&a"(quotient), [sum] "=m"(sum)
                     : [start] "r"(start), [page] "r"(guarded)
                     : "rdx", "rsi", "r12", "xmm1", "memory");
    printf("%ld %g %ld\n", quotient, sum, *(long *)guarded);
}

static void faults(void)
{
    struct sigaction action = {.sa_sigaction = show_and_mend, .sa_flags = SA_SIGINFO};
    sigaction(SIGSEGV, &action, NULL);
    sigaction(SIGFPE, &action, NULL);
    for (volatile long i = 0; i < 3; i++) {
        guarded = map_page(guarded, PROT_NONE);
        fault_twice(i);
    }
}

static volatile int *volatile nowhere;
static volatile int before_crash[100];

static APART void crash(void)
{
    for (int i = 0; i < 100; i++)
        before_crash[i] = i;
    before_crash[0]++;
    *nowhere = 1; /* crash */
}

static int (*write_function(char *page, int result))(void)
{
    page[0] = (char)0xb8; /* mov $result, %eax; ret */
    memcpy(page + 1, &result, sizeof(result));
    page[5] = (char)0xc3;
    return (int (*)(void))page;
}

/* The first function jumps to the second, so that they are linked. */
static void change_code(int tells_valgrind)
{
    enum {
        ALL = PROT_READ | PROT_WRITE | PROT_EXEC
    };
    char *first = mmap(NULL, 2UL * PAGE, ALL, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    write_function(first, PAGE - 5);
    first[0] = (char)0xe9;
    long sum = 0;
    for (int i = 0; i < 300; i++) {
        if (i % 3 == 0)
            map_page(first + PAGE, ALL);
        if (i % 3 == 1 && tells_valgrind)
            VALGRIND_DISCARD_TRANSLATIONS(first + PAGE, PAGE);
        int (*second)(void) = write_function(first + PAGE, i - (i % 3 == 2 && tells_valgrind));
        sum = 3 * (sum % 1000003) + ((int (*)(void))first)() + second();
    }
    printf("%ld\n", sum);
}

static void new_code(void)
{
    change_code(0);
}

static void announced_code(void)
{
    change_code(1);
}

static void many_blocks(void)
{
    long sum = 0;
    for (volatile int pass = 0; pass < 2; pass++)
        __asm__ volatile(".rept 90000; inc %0; jmp . + 2; .endr" : "+r"(sum));
    printf("%ld\n", sum);
}

static jmp_buf bottom;

static APART long descend(long depth, int escapes)
{
    volatile long kept[4] = {depth};
    if (depth == 0 && escapes)
        longjmp(bottom, 1);
    return depth ? descend(depth - 1, escapes) + kept[0] : 0;
}

/* Grows the stack, and makes calls that never return. */
static void deep_calls(void)
{
    volatile long escapes = 0;
    while (escapes < 100000) {
        if (setjmp(bottom))
            escapes++;
        else
            descend(10, 1);
    }
    printf("%ld %ld\n", escapes, descend(60000, 0));
}

static volatile sig_atomic_t ticks;

static void tick(int signal)
{
    ticks += signal == SIGALRM;
}

/* Neither loop makes a system call. */
static void timer(void)
{
    signal(SIGALRM, tick);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 5000}, {0, 5000}}, NULL);
    while (ticks < 3) {
    }
    for (int until = ticks + 3; ticks < until;) {
        void *volatile block = malloc(8);
        free(block);
    }
    puts("rang");
}

__attribute__((noipa)) long wrapped(long value);
long wrapped(long value)
{
    return value * 3;
}

long I_WRAP_SONAME_FNNAME_ZU(NONE, wrapped)(long value);
long I_WRAP_SONAME_FNNAME_ZU(NONE, wrapped)(long value)
{
    OrigFn original;
    long result;
    VALGRIND_GET_ORIG_FN(original);
    CALL_FN_W_W(result, original, value);
    return result + 1;
}

static void wrapper(void)
{
    long sum = 0;
    for (long i = 0; i < 1000; i++)
        sum += wrapped(i);
    printf("%ld\n", sum);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } surprises[] = {{"faults", faults},
                     {"crash", crash},
                     {"new_code", new_code},
                     {"deep_calls", deep_calls},
                     {"timer", timer},
                     {"wrapper", wrapper},
                     {"many_blocks", many_blocks},
                     {"announced_code", announced_code}};
    for (size_t i = 0; count > 1 && i < sizeof(surprises) / sizeof(*surprises); i++) {
        if (strcmp(arguments[1], surprises[i].name) == 0)
            surprises[i].run();
    }
}
