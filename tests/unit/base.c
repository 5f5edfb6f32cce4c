#include <stdio.h>
#include <unistd.h>

#include "objgrind/base/output_file.h"
#include "objgrind/base/quantity.h"
#include "objgrind/base/search.h"
#include "objgrind/base/string_table.h"
#include "tests/unit/unit.h"

TEST(index_map_agrees_with_an_array)
{
    enum {
        KEYS = 300
    };
    uint32_t expected[KEYS];
    memset(expected, 0xff, sizeof(expected));
    CLEANUP(index_map_deinit) struct index_map map = {0};
    uint64_t seed = 1;
    for (uint32_t step = 0; step < 20000; step++) {
        uint64_t key = random_below(&seed, KEYS);
        ck_assert_uint_eq(index_map_get(&map, key << 20), expected[key]);
        expected[key] = random_below(&seed, 2) ? step : NO_INDEX;
        if (expected[key] == NO_INDEX)
            index_map_remove(&map, key << 20);
        else
            index_map_put(&map, key << 20, step);
    }
}

TEST(equal_strings_share_a_number)
{
    CLEANUP(string_table_deinit) struct string_table table = {0};
    ck_assert_uint_eq(string_table_add(&table, "pressure"), 0);
    ck_assert_uint_eq(string_table_add(&table, ""), 1);
    ck_assert_uint_eq(string_table_add(&table, "pressure"), 0);
    ck_assert_uint_eq(string_table_find(&table, "pressure2"), NO_INDEX);
}

TEST(sizes_are_read_as_typed)
{
    static const struct {
        const char *text;
        uint64_t bytes;
    } sizes[] = {{"4096", 4096},    {"48K", 49152},     {" 4 KiB ", 4096},
                 {"1gb", 1U << 30}, {"1.5M", 3U << 19}, {"12 B", 12}};
    uint64_t bytes;
    for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
        assert_ok(parse_size(sizes[i].text, &bytes));
        ck_assert_uint_eq(bytes, sizes[i].bytes);
    }
    assert_error(parse_size("-1", &bytes), "not a size");
    assert_error(parse_size("4 parsecs", &bytes), "not a size");
    assert_error(parse_size("1.5", &bytes), "whole number");
    assert_error(parse_size("99999999999T", &bytes), "too large");
}

TEST(quantities_print_three_digits)
{
    ck_assert_str_eq(format_count(9999).text, "9999");
    ck_assert_str_eq(format_count(10712345).text, "10.7M");
    ck_assert_str_eq(format_count(999999).text, "1.0M");
    ck_assert_str_eq(format_size(49152).text, "48 KiB");
    ck_assert_str_eq(format_size(3 << 19).text, "1.5 MiB");
}

TEST(an_output_appears_only_when_committed)
{
    char folder[] = "/tmp/objgrind-XXXXXX";
    ck_assert_ptr_nonnull(mkdtemp(folder));
    AUTO_FREE char *path = xformat("%s/out", folder);
    struct output_file file;
    assert_ok(output_file_open(&file, path));
    output_file_deinit(&file);
    assert_ok(output_file_open(&file, path));
    ck_assert_int_ne(access(path, F_OK), 0);
    assert_ok(output_file_commit(&file));
    output_file_deinit(&file);
    ck_assert_int_eq(unlink(path), 0);
    ck_assert_int_eq(rmdir(folder), 0);
}

TEST(a_search_finds_every_partition_point)
{
    const size_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8};
    for (size_t count = 0; count <= ARRAY_SIZE(numbers); count++) {
        for (size_t bound = 0; bound <= count + 1; bound++)
            ck_assert_uint_eq(partition_point(number, numbers, count, *number < bound),
                              min(bound, count));
    }
}
