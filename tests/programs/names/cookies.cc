/* Arrays of a class with a destructor, before which new[] puts their length. */
#include <memory>

struct Cell {
    double heat = 1, flow = 2, spare = 3;
    ~Cell()
    {
        __asm__ volatile("" : : "r"(this));
    }
};

struct alignas(16) Pair : Cell {
};

struct Grid {
    Cell *cells;
};

Pair *pairs;

__attribute__((noipa)) static void use(Cell *first)
{
    first->heat++;
}

__attribute__((noipa)) static void fill(Grid *grid, int count)
{
    grid->cells = new Cell[count]; /* member */
}

int main(int argc, char **)
{
    Cell *local = new Cell[100 * argc]; /* local */
    use(local);
    Cell *few = new Cell[5 * argc]; /* few */
    use(few);
    Grid grid;
    fill(&grid, 200 * argc);
    use(grid.cells);
    pairs = new Pair[300 * argc]; /* global */
    use(pairs);
    auto owned = std::make_unique<Cell[]>(400 * argc); /* owned */
    use(owned.get());
    delete[] local;
    delete[] few;
    delete[] grid.cells;
    delete[] pairs;
}
