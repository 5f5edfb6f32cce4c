#include "placement/runtime/regions.h"

#include <errno.h>
#include <linux/mempolicy.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_ADOPTED = 8192,
    PAGES_PER_QUERY = 128
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint32_t generation;
static struct object_regions {
    LIST_HEAD(, region) list;
    struct table_layout layout;
    bool is_moving;
} * by_object;
/* An unused one is empty. */
static struct region adopted[MAX_ADOPTED];
static size_t adopted_count;

bool regions_start(void)
{
    size_t count = table_count(&plan, PART_OBJECTS);
    by_object = system_mmap(NULL, (count + 1) * sizeof(*by_object), PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (size_t i = 0; by_object != MAP_FAILED && i < count; i++)
        by_object[i].layout = plan.objects[i].layout;
    return by_object != MAP_FAILED;
}

void regions_lock(void)
{
    pthread_mutex_lock(&lock);
}

void regions_unlock(void)
{
    pthread_mutex_unlock(&lock);
}

typedef void piece_action(struct table_object *object, const struct table_stay *stay,
                          uintptr_t start, uintptr_t end);

/* A piece is the region's part of one stay. */
static void for_each_piece(const struct region *region, piece_action *action)
{
    int saved_errno = errno;
    struct table_layout layout = by_object[region->object].layout;
    uintptr_t origin = round_up(region->origin, PAGE_BYTES);
    const struct table_stay *first = &plan.stays[layout.first], *last = first + layout.count - 1;
    for (const struct table_stay *stay = first; stay <= last; stay++) {
        uintptr_t start = stay == first ? region->start : max(region->start, origin + stay->offset);
        uintptr_t end = stay == last ? region->end : min(region->end, origin + stay[1].offset);
        if (start < end)
            action(&plan.objects[region->object], stay, start, end);
    }
    errno = saved_errno;
}

/* A preference, so that the kernel takes another node when these are full, and kills nothing. */
static void bind_piece(struct table_object *object, const struct table_stay *stay, uintptr_t start,
                       uintptr_t end)
{
    long mode = !stay->nodes                      ? MPOL_DEFAULT
                : stay->nodes & (stay->nodes - 1) ? MPOL_PREFERRED_MANY
                                                  : MPOL_PREFERRED;
    long flags = stay->nodes ? MPOL_MF_MOVE : 0;
    if (syscall(SYS_mbind, start, end - start, mode, &stay->nodes, MAX_NODES + 1L, flags) != 0)
        object->bind_error = errno;
}

static void account_piece(struct table_object *object, const struct table_stay *stay,
                          uintptr_t start, uintptr_t end)
{
    uint64_t pages_on[MAX_NODES] = {0};
    while (start < end) {
        uintptr_t pages[PAGES_PER_QUERY];
        int nodes[PAGES_PER_QUERY];
        size_t count = 0;
        for (; count < PAGES_PER_QUERY && start < end; start += PAGE_BYTES)
            pages[count++] = start;
        if (syscall(SYS_move_pages, 0L, count, pages, NULL, nodes, 0L) != 0)
            break;
        for (size_t i = 0; i < count; i++) {
            if (nodes[i] >= 0 && nodes[i] < MAX_NODES)
                pages_on[nodes[i]]++;
        }
    }
    for (unsigned node = 0; node < MAX_NODES; node++) {
        if (pages_on[node])
            count_shared(object->pages_on[node], pages_on[node]);
        if (pages_on[node] && !(stay->nodes >> node & 1))
            count_shared(object->pages_astray, pages_on[node]);
    }
}

static void account(const struct region *region)
{
    if (region->generation == generation)
        for_each_piece(region, account_piece);
}

static void enlist(struct region *region)
{
    LIST_INSERT_HEAD(&by_object[region->object].list, region, link);
}

void region_open(struct region *region)
{
    region->generation = generation;
    enlist(region);
    for_each_piece(region, bind_piece);
}

void region_close(struct region *region)
{
    account(region);
    LIST_REMOVE(region, link);
}

static struct region *unused_region(void)
{
    for (size_t i = 0; i < adopted_count; i++) {
        if (adopted[i].start == adopted[i].end)
            return &adopted[i];
    }
    if (adopted_count == MAX_ADOPTED)
        return NULL;
    return &adopted[__atomic_fetch_add(&adopted_count, 1, __ATOMIC_RELAXED)];
}

/* Past MAX_ADOPTED, a region is bound and then forgotten. */
static void adopt(struct region wanted)
{
    regions_lock();
    struct region *region = unused_region();
    if (region) {
        *region = wanted;
        region_open(region);
    } else {
        for_each_piece(&wanted, bind_piece);
    }
    regions_unlock();
}

void regions_adopt(uint32_t object, uintptr_t origin, uintptr_t start, uintptr_t end)
{
    count_shared(plan.objects[object].blocks, 1);
    count_shared(plan.objects[object].bytes, end - start);
    adopt((struct region){.start = start, .end = end, .origin = origin, .object = object});
}

void regions_follow(uint32_t object, uintptr_t start, uintptr_t end)
{
    adopt((struct region){.start = start, .end = end, .origin = start, .object = object});
}

static void keep_remnant(struct region whole, uintptr_t start, uintptr_t end)
{
    struct region *remnant = start < end ? unused_region() : NULL;
    if (!remnant)
        return;
    *remnant = whole;
    remnant->start = start;
    remnant->end = end;
    enlist(remnant);
}

static void cut(struct region *region, uintptr_t start, uintptr_t end, bool count_pages)
{
    struct region whole = *region;
    region->start = max(start, whole.start);
    region->end = min(end, whole.end);
    if (count_pages)
        account(region);
    LIST_REMOVE(region, link);
    region->start = region->end = 0;
    keep_remnant(whole, whole.start, start);
    keep_remnant(whole, end, whole.end);
}

uint32_t regions_give_up(uintptr_t start, uintptr_t end, bool count_pages)
{
    uint32_t object = NO_INDEX;
    if (!__atomic_load_n(&adopted_count, __ATOMIC_RELAXED) || start % PAGE_BYTES || start >= end)
        return object;
    regions_lock();
    for (struct region *region = adopted; region < adopted + adopted_count; region++) {
        if (region->start < end && start < region->end) {
            object = region->object;
            cut(region, start, end, count_pages);
        }
    }
    regions_unlock();
    return object;
}

void regions_disown(void)
{
    generation++;
}

void regions_account_all(void)
{
    regions_lock();
    for (size_t i = 0; i < table_count(&plan, PART_OBJECTS); i++) {
        for (struct region *at = LIST_FIRST(&by_object[i].list); at; at = LIST_NEXT(at, link))
            account(at);
    }
    regions_disown();
    regions_unlock();
}

static uint32_t rank_to_bind;

static void bind_if_of_rank(struct table_object *object, const struct table_stay *stay,
                            uintptr_t start, uintptr_t end)
{
    if (stay->rank == rank_to_bind)
        bind_piece(object, stay, start, end);
}

/* The slower memories are filled first, which makes room in the faster. */
static void carry_out(const struct table_move *moves, size_t count)
{
    for (rank_to_bind = MAX_RANKS; rank_to_bind-- > 0;) {
        for (const struct table_move *move = moves; move < moves + count; move++) {
            struct object_regions *regions = &by_object[move->object];
            if (regions->layout.first == move->layout.first && !regions->is_moving)
                continue;
            if (!regions->is_moving && !LIST_EMPTY(&regions->list))
                count_shared(plan.objects[move->object].moves, 1);
            regions->layout = move->layout;
            regions->is_moving = rank_to_bind > 0;
            for (struct region *at = LIST_FIRST(&regions->list); at; at = LIST_NEXT(at, link))
                for_each_piece(at, bind_if_of_rank);
        }
    }
}

/* OBJGRIND_PHASE calls this where it is loaded. */
EXPORTED void objgrind_enter_phase(const char *name);
void objgrind_enter_phase(const char *name)
{
    for (size_t i = 0; i < table_count(&plan, PART_PHASES); i++) {
        struct table_phase *phase = &plan.phases[i];
        if (strncmp(phase->name, name, MAX_NAME_BYTES - 1) != 0)
            continue;
        count_shared(phase->entries, 1);
        regions_lock();
        carry_out(&plan.moves[phase->first_move], phase->move_count);
        regions_unlock();
    }
}
