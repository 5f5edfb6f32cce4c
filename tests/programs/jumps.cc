// Leaves a function in an unusual way 100 times, and after each calls `landed`, which sweeps 100
// lines. However it was left, that function must not be charged for them.
#include <csetjmp>
#include <csignal>
#include <cstring>
#include <ucontext.h>

#define FUNCTION extern "C" __attribute__((noinline))

alignas(64) static volatile char lines[100][64];
static sigjmp_buf landing;
static ucontext_t caller, coroutine;
alignas(16) static char coroutine_stack[1 << 16];

FUNCTION void landed()
{
    for (auto &line : lines)
        line[0] = 1;
}

FUNCTION void leave_by_jump(int)
{
    siglongjmp(landing, 1);
}

FUNCTION void leave_by_throw(int value)
{
    throw value;
}

FUNCTION void do_nothing(int)
{
    asm volatile("");
}

FUNCTION void leave_by_signal(int)
{
    raise(SIGUSR1);
}

FUNCTION void leave_by_switch(int)
{
    swapcontext(&caller, &coroutine);
}

FUNCTION void generate()
{
    for (;;) {
        landed();
        swapcontext(&coroutine, &caller);
    }
}

FUNCTION void descend(void (*leave)(int))
{
    leave(0);
    asm volatile("");
}

FUNCTION void round_trip(void (*leave)(int))
{
    try {
        if (!sigsetjmp(landing, 1))
            descend(leave);
    } catch (int) {
    }
    landed();
    asm volatile("");
}

int main(int, char **argv)
{
    auto is = [&](const char *way) { return strcmp(argv[1], way) == 0; };
    // Above the frames that the signal interrupts, where it looks like a return from them all.
    char signal_stack[1 << 16];
    stack_t stack = {signal_stack, 0, sizeof(signal_stack)};
    sigaltstack(&stack, nullptr);
    struct sigaction action = {};
    action.sa_handler = is("signal-longjmp") ? leave_by_jump : do_nothing;
    action.sa_flags = is("signal") ? 0 : SA_ONSTACK;
    sigaction(SIGUSR1, &action, nullptr);

    getcontext(&coroutine);
    coroutine.uc_stack = {coroutine_stack, 0, sizeof(coroutine_stack)};
    makecontext(&coroutine, generate, 0);

    for (int i = 0; i < 100; i++) {
        round_trip(is("longjmp")     ? leave_by_jump
                   : is("exception") ? leave_by_throw
                   : is("coroutine") ? leave_by_switch
                                     : leave_by_signal);
    }
    return 0;
}
