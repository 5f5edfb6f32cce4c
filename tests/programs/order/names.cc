// Built twice, with and without FIRST, for names that a linker script must get right.
#include <cstdio>

#define APART __attribute__((noipa))

__attribute__((cold)) APART static void note(int *value)
{
    ++*value;
}

// It has the same name in both files, and a cold part that runs.
APART static int twin(int value)
{
    if (value % 4 == 0)
        note(&value);
    return value * 5 % 1001;
}

#ifdef FIRST
int first(int value)
{
    return twin(value);
}
#else
int first(int value);

// A constructor has two symbols, and its section is named for the second.
template <int N> struct Step {
    int value;
    APART explicit Step(int start) : value(Step<N - 1>(start).value + N)
    {
    }
    APART void never_run()
    {
        __asm__(".skip 900, 0x90");
    }
};

template <> struct Step<0> {
    int value;
    APART explicit Step(int start) : value(twin(first(start)))
    {
    }
};

template struct Step<1>;
template struct Step<2>;
template struct Step<3>;
template struct Step<4>;
template struct Step<5>;
template struct Step<6>;

int main()
{
    int value = 1;
    for (int turn = 0; turn < 5000; turn++)
        value = Step<6>(value + turn).value;
    std::printf("%d\n", value);
}
#endif
