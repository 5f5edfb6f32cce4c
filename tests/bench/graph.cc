// Shortest paths in a random graph, with the standard containers.
#include <cstdio>
#include <functional>
#include <map>
#include <queue>
#include <random>
#include <unordered_map>
#include <vector>

namespace
{
constexpr unsigned node_count = 60000, degree = 6, source_count = 2;

struct Edge {
    unsigned to, length;
};
using Graph = std::unordered_map<unsigned, std::vector<Edge>>;

unsigned long total_distance(const Graph &graph, unsigned source)
{
    using Visit = std::pair<unsigned long, unsigned>;
    std::map<unsigned, unsigned long> settled;
    std::priority_queue<Visit, std::vector<Visit>, std::greater<>> frontier;
    unsigned long total = 0;
    for (frontier.emplace(0, source); !frontier.empty();) {
        const Visit visit = frontier.top();
        frontier.pop();
        if (!settled.emplace(visit.second, visit.first).second)
            continue;
        total += visit.first;
        for (const Edge &edge : graph.at(visit.second))
            frontier.emplace(visit.first + edge.length, edge.to);
    }
    return total;
}
} // namespace

int main()
{
    std::minstd_rand random;
    Graph graph;
    for (unsigned edge = 0; edge < node_count * degree; edge++)
        graph[edge % node_count].push_back({static_cast<unsigned>(random() % node_count),
                                            static_cast<unsigned>(1 + random() % 100)});
    for (unsigned source = 0; source < source_count; source++)
        std::printf("%lu\n", total_distance(graph, source));
}
