// Allocates by each form of new, and prints each block's binding.
#include <cstdint>
#include <new>
#include <vector>

#include "binding.h"

enum {
    BYTES = 256 << 10
};

struct alignas(512) Aligned {
    char bytes[BYTES];
};

template <typename T> static T *use(const char *name, T *block)
{
    if (reinterpret_cast<uintptr_t>(block) % alignof(T))
        abort();
    memset(static_cast<void *>(block), 1, BYTES);
    print_binding(name, reinterpret_cast<char *>(block) + BYTES / 2);
    return block;
}

int main(int argc, char **)
{
    char *array = new char[BYTES]; // by new[]
    delete[] use("array", array);
    Aligned *aligned = new Aligned; // by aligned new
    delete use("aligned", aligned);
    char *quiet = new (std::nothrow) char[BYTES]; // by nothrow
    delete[] use("nothrow", quiet);
    std::vector<char> planned(BYTES); // by vector
    use("vector", planned.data());
    std::vector<char> other(BYTES);
    use("unplanned", other.data());
    try {
        char *vast = new char[size_t(argc) << 60];
        use("vast", vast);
    } catch (const std::bad_alloc &) {
        puts("threw bad_alloc");
    }
    return 0;
}
