/* One segment tree over the moments for each bin. */
#include "placement/solver/occupancy.h"

struct occupancy_node {
    int64_t throughout; /* Pages of the items that span this node and not its parent */
    int64_t peak;       /* Including `throughout` */
};

static void add_pages(struct occupancy_node *tree, size_t node, uint32_t first, uint32_t last,
                      const struct item *item, int64_t pages)
{
    if (item->last < first || last < item->first)
        return;
    if (item->first <= first && last <= item->last) {
        tree[node].throughout += pages;
        tree[node].peak += pages;
        return;
    }
    uint32_t middle = first + (last - first) / 2;
    add_pages(tree, 2 * node, first, middle, item, pages);
    add_pages(tree, 2 * node + 1, middle + 1, last, item, pages);
    tree[node].peak = tree[node].throughout + max(tree[2 * node].peak, tree[2 * node + 1].peak);
}

static int64_t peak_during(const struct occupancy_node *tree, size_t node, uint32_t first,
                           uint32_t last, const struct item *item)
{
    if (item->last < first || last < item->first)
        return 0;
    if (item->first <= first && last <= item->last)
        return tree[node].peak;
    uint32_t middle = first + (last - first) / 2;
    int64_t early = peak_during(tree, 2 * node, first, middle, item);
    int64_t late = peak_during(tree, 2 * node + 1, middle + 1, last, item);
    return tree[node].throughout + max(early, late);
}

void occupancy_init(struct occupancy *occupancy, const struct packing *packing)
{
    *occupancy = (struct occupancy){.packing = packing};
    for (unsigned bin = 0; bin < packing->bins; bin++)
        occupancy->trees[bin] = xcalloc(packing->moments, 4 * sizeof(struct occupancy_node));
}

static void change(struct occupancy *occupancy, size_t index, unsigned bin, int sign)
{
    const struct item *item = &occupancy->packing->items.items[index];
    add_pages(occupancy->trees[bin], 1, 0, occupancy->packing->moments - 1, item,
              sign * item->pages);
}

void occupancy_add(struct occupancy *occupancy, size_t item, unsigned bin)
{
    change(occupancy, item, bin, 1);
}

void occupancy_remove(struct occupancy *occupancy, size_t item, unsigned bin)
{
    change(occupancy, item, bin, -1);
}

bool occupancy_admits(const struct occupancy *occupancy, size_t item, unsigned bin)
{
    const struct packing *packing = occupancy->packing;
    const struct item *newcomer = &packing->items.items[item];
    return isfinite(packing_costs(packing, item)[bin]) &&
           peak_during(occupancy->trees[bin], 1, 0, packing->moments - 1, newcomer) <=
               packing->capacity[bin] - newcomer->pages;
}

void occupancy_deinit(struct occupancy *occupancy)
{
    for (unsigned bin = 0; bin < MAX_BINS; bin++)
        free(take(occupancy->trees[bin]));
}
