// Blocks that the standard library allocates for members and variables.
#include <map>
#include <memory>
#include <string>
#include <vector>

#define APART __attribute__((noinline))
#define USE(object) __asm__ volatile("" : : "r"(&(object)) : "memory")

class Mesh
{
  public:
    APART explicit Mesh(int cells) : density(cells), flags(new char[cells])
    {
    }

    APART void refine(int cells)
    {
        pressure.resize(cells);
    }

    APART void add(int cell)
    {
        boundary.push_back(cell); // boundary
    }

  private:
    std::vector<float> density;
    char *flags;
    std::vector<double> pressure;
    std::vector<int> boundary;
};

struct Grid {
    APART explicit Grid(int count)
    {
        cells.assign(count, 1);
    }

    int level = 0;
    std::vector<long> cells;
};

int main(int count, char **)
{
    Mesh mesh(3000 * count);
    mesh.refine(4096 * count);
    for (int i = 0; i < 2048 * count; i++)
        mesh.add(i);
    Grid fine(800 * count);
    Grid coarse(400 * count);
    std::vector<short> local(5000 * count); // local
    std::vector<std::vector<double>> rows(10 * count);
    for (int i = 0; i < 10 * count; i++)
        rows[i].resize(150);
    std::map<int, long> index;
    for (int i = 0; i < 100 * count; i++)
        index[i] = i;
    auto owned = std::make_unique<double[]>(900 * count);
    std::vector<Grid *> grids;
    for (int i = 0; i < 4 * count; i++)
        grids.push_back(new Grid(1));
    USE(grids);
    std::string text(2000 * count, 'x');
    USE(mesh);
    USE(fine);
    USE(coarse);
    USE(local);
    USE(rows);
    USE(index);
    USE(owned);
    USE(text);
}
