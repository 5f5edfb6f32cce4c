// Blocks that come from operator new, through the standard library's own frames.
#include <memory>
#include <sys/prctl.h>
#include <vector>

struct Mesh {
    std::vector<double> pressure, density;

    explicit Mesh(size_t cells) : pressure(cells), density(2 * cells)
    {
    }
};

int main(int argc, char **)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    auto mesh = std::make_unique<Mesh>(100000 * argc);
    int *labels = new int[300000 * argc]();
    __asm__ volatile("" : : "r"(labels), "r"(mesh.get()) : "memory");
    delete[] labels;
}
