#include "objgrind/replay/nest.h"

/* Of a byte or of an index: from `low` to `high`, with both. */
struct interval {
    int64_t low, high;
};

static int64_t floor_quotient(int64_t dividend, int64_t divisor)
{
    return dividend / divisor - (dividend % divisor < 0);
}

/* The indices among `allowed` that, times the stride, lie in `wanted`. */
static struct interval solve(int64_t stride, struct interval wanted, struct interval allowed)
{
    if (stride == 0)
        return wanted.low <= 0 && wanted.high >= 0 ? allowed : (struct interval){1, 0};
    if (stride < 0)
        return solve(-stride, (struct interval){-wanted.high, -wanted.low}, allowed);
    return (struct interval){max(allowed.low, -floor_quotient(-wanted.low, stride)),
                             min(allowed.high, floor_quotient(wanted.high, stride))};
}

static struct interval scaled(int64_t stride, struct interval indices)
{
    int64_t first = stride * indices.low, last = stride * indices.high;
    return (struct interval){min(first, last), max(first, last)};
}

struct dimension {
    int64_t stride;
    struct interval indices;
};

/* Whether indices exist whose offsets sum to something in `wanted`. Few of the coarser can. */
static bool can_reach(struct dimension coarse, struct dimension fine, struct interval wanted)
{
    if (coarse.indices.low > coarse.indices.high || fine.indices.low > fine.indices.high)
        return false;
    if (labs(coarse.stride) < labs(fine.stride))
        return can_reach(fine, coarse, wanted);
    struct interval reach = scaled(fine.stride, fine.indices);
    struct interval tried =
        solve(coarse.stride, (struct interval){wanted.low - reach.high, wanted.high - reach.low},
              coarse.indices);
    for (int64_t index = tried.low; index <= tried.high; index++) {
        int64_t offset = index * coarse.stride;
        struct interval found =
            solve(fine.stride, (struct interval){wanted.low - offset, wanted.high - offset},
                  fine.indices);
        if (found.low <= found.high)
            return true;
    }
    return false;
}

/* What stands before the inner loop is in a column before all others, and so on. */
static int64_t first_column(const struct reference *reference)
{
    return reference->place == IN_INNER_LOOP       ? 0
           : reference->place == BEFORE_INNER_LOOP ? -1
                                                   : INT32_MAX;
}

static int64_t access_bytes(const struct reference *reference)
{
    return data_last_address(reference->first) - data_address(reference->first) + 1;
}

/* Whether `other` meets this access in a later row and earlier column, or the other way round. */
static bool is_crossed(const struct reference *write, int64_t row, int64_t column,
                       const struct reference *other)
{
    int64_t offset = data_address(reference_word(write, row, column)) - data_address(other->first);
    struct interval wanted = {offset - access_bytes(other) + 1, offset + access_bytes(write) - 1};
    int64_t last_row = other->rows - 1, last_column = other->columns - 1;
    column += first_column(write) - first_column(other);
    return can_reach((struct dimension){other->row_stride, {row + 1, last_row}},
                     (struct dimension){other->column_stride, {0, min(column - 1, last_column)}},
                     wanted) ||
           can_reach((struct dimension){other->row_stride, {0, min(row - 1, last_row)}},
                     (struct dimension){other->column_stride, {max(column + 1, 0), last_column}},
                     wanted);
}

static struct interval extent(const struct reference *reference)
{
    struct interval rows = scaled(reference->row_stride, (struct interval){0, reference->rows - 1});
    struct interval columns =
        scaled(reference->column_stride, (struct interval){0, reference->columns - 1});
    return (struct interval){data_address(reference->first) + rows.low + columns.low,
                             data_last_address(reference->first) + rows.high + columns.high};
}

static bool are_dependent(const struct reference *write, const struct reference *other)
{
    if (extent(write).high < extent(other).low || extent(other).high < extent(write).low)
        return false;
    /* With equal strides only the distance matters, and two corners have every distance. */
    if (write->row_stride == other->row_stride && write->column_stride == other->column_stride)
        return is_crossed(write, 0, write->columns - 1, other) ||
               is_crossed(write, write->rows - 1, 0, other);
    for (uint64_t row = 0; row < write->rows; row++) {
        for (uint64_t column = 0; column < write->columns; column++) {
            if (is_crossed(write, row, column, other))
                return true;
        }
    }
    return false;
}

static bool is_ignored(const struct reference *reference)
{
    return reference->is_local && !reference->row_stride && !reference->column_stride;
}

bool find_dependence(const reference_list *nest, struct dependence *found)
{
    vector_for_each (write, nest) {
        if (!(write->first >> DATA_TAG_SHIFT & DATA_TAG_MODIFIES) || is_ignored(write))
            continue;
        vector_for_each (other, nest) {
            if (!is_ignored(other) && are_dependent(write, other)) {
                *found = (struct dependence){write->instruction, other->instruction};
                return true;
            }
        }
    }
    return false;
}
