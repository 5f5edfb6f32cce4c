// As shapes.c, through the library's iterators and algorithms.
#include <algorithm>
#include <array>
#include <numeric>

constexpr int COUNT = 65536;
using Values = std::array<int, COUNT>;
alignas(64) Values ranged, indexed, folded, visited;
volatile int count = COUNT, sink;

namespace grid
{
struct Mesh {
    const Values &values;
    int at(int i) const
    {
        return values[i];
    }
    __attribute__((noinline)) int sweep(int n) const;
};

int Mesh::sweep(int n) const
{
    int sum = 0;
    for (int value : ranged) // ranged
        sum += value;
    for (int i = 0; i < n; i++) // indexed
        sum += at(i);
    sum += std::accumulate(folded.begin(), folded.begin() + n, 0);       // folded
    std::for_each(visited.begin(), visited.begin() + n, [&](int value) { // visited
        sum += value;
    });
    return sum;
}
} // namespace grid

int main()
{
    sink = grid::Mesh{indexed}.sweep(count);
}
