#include "objgrind/base/string_table.h"

/* Strings whose hashes collide take the following keys. */
static uint32_t search(const struct string_table *table, const char *text, uint64_t *key)
{
    size_t length = strlen(text);
    for (*key = hash_bytes(length, text, length);; ++*key) {
        uint32_t index = index_map_get(&table->by_hash, *key);
        if (index == NO_INDEX || strcmp(table->strings.items[index], text) == 0)
            return index;
    }
}

uint32_t string_table_find(const struct string_table *table, const char *text)
{
    uint64_t key;
    return search(table, text, &key);
}

uint32_t string_table_add(struct string_table *table, const char *text)
{
    uint64_t key;
    uint32_t index = search(table, text, &key);
    if (index == NO_INDEX) {
        index = vector_push(&table->strings, arena_strdup(&table->arena, text));
        index_map_put(&table->by_hash, key, index);
    }
    return index;
}

const char *string_table_intern(struct string_table *table, const char *text)
{
    if (!text)
        return NULL;
    uint32_t index = string_table_add(table, text);
    return table->strings.items[index];
}

void string_table_deinit(struct string_table *table)
{
    vector_free(&table->strings);
    index_map_deinit(&table->by_hash);
    arena_deinit(&table->arena);
}
