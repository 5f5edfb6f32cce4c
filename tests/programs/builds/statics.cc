// Each array is written once in every element.
template <typename T, int N> __attribute__((noinline)) void fill(volatile T (&values)[N])
{
    for (int i = 0; i < N; i++) // the loop
        values[i] = 1;
}

namespace grid
{
double spacing[10];

struct Mesh {
    static int table[200];
    __attribute__((noinline)) void update() const
    {
        static float scratch[30];
        fill(scratch);
    }
};

int Mesh::table[200];
} // namespace grid

int main()
{
    fill(grid::spacing);
    fill(grid::Mesh::table);
    grid::Mesh().update();
}
