#include "analyzers/report/render.h"
#include "objgrind/base/printable.h"

/* For one table of a nest, the grid's column for each of its own, or NO_INDEX. */
struct placement {
    const struct table *table;
    uint32_t *grid_column;
    struct placement *nested;
};

static uint32_t column_headed(struct grid *grid, const char *heading, size_t shared_columns)
{
    for (size_t column = 0; column < shared_columns; column++) {
        if (strcmp(grid->columns.items[column].heading, heading) == 0)
            return column;
    }
    return vector_push(&grid->columns, (struct grid_column){.heading = heading});
}

/* A nested table's first column goes under its parent's, and the others under equal headings. */
static struct placement *place_columns(struct grid *grid, const struct table *table)
{
    struct placement *placement = arena_alloc(&grid->arena, sizeof(*placement));
    placement->table = table;
    placement->grid_column = arena_alloc(&grid->arena, table->columns.count * sizeof(uint32_t));
    size_t inherited = grid->columns.count, shown = 0;
    for (size_t column = 0; column < table->columns.count; column++) {
        const char *heading = table->columns.items[column].heading;
        if (!heading)
            placement->grid_column[column] = NO_INDEX;
        else if (shown++ || !inherited)
            placement->grid_column[column] =
                column_headed(grid, printable(&grid->arena, heading), inherited);
    }
    if (table->nested)
        placement->nested = place_columns(grid, table->nested);
    return placement;
}

static void add_row(struct grid *grid, const struct placement *placement, size_t row,
                    unsigned depth)
{
    const char **cells = arena_alloc(&grid->arena, grid->columns.count * sizeof(*cells));
    bool is_blank = true;
    for (size_t own = 0; own < placement->table->columns.count; own++) {
        const struct cell *cell = table_cell(placement->table, row, own);
        uint32_t column = placement->grid_column[own];
        if (column == NO_INDEX || cell->type == CELL_NONE)
            continue;
        cells[column] = cell_for_people(&grid->arena, cell);
        is_blank = false;
        grid->columns.items[column].is_used = true;
        grid->columns.items[column].is_spare |=
            own < 64 && placement->table->spare_columns >> own & 1;
        grid->columns.items[column].is_numeric |=
            cell->type >= CELL_INTEGER && cell->type <= CELL_PERCENT;
    }
    if (!is_blank)
        vector_push(&grid->rows, (struct grid_row){depth, cells});
}

static void add_rows(struct grid *grid, const struct placement *placement, struct row_range rows,
                     unsigned depth)
{
    for (size_t row = rows.start; row < rows.end; row++) {
        add_row(grid, placement, row, depth);
        if (placement->nested)
            add_rows(grid, placement->nested, table_nested_rows(placement->table, row), depth + 1);
    }
}

void grid_drop_unused_columns(struct grid *grid)
{
    size_t kept = 0;
    for (size_t column = 0; column < grid->columns.count; column++) {
        if (!grid->columns.items[column].is_used)
            continue;
        vector_for_each (row, &grid->rows)
            row->cells[kept] = row->cells[column];
        grid->columns.items[kept++] = grid->columns.items[column];
    }
    grid->columns.count = kept;
}

void grid_init(struct grid *grid, const struct table *table)
{
    *grid = (struct grid){0};
    add_rows(grid, place_columns(grid, table), table_all_rows(table), 0);
    grid_drop_unused_columns(grid);
}

void grid_deinit(struct grid *grid)
{
    vector_free(&grid->columns);
    vector_free(&grid->rows);
    arena_deinit(&grid->arena);
}
