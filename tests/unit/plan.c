#include <unistd.h>

#include "placement/solver/plan.h"
#include "tests/unit/unit.h"

#ifndef SOURCE_DIR
#define SOURCE_DIR "."
#endif
#define FIXTURE SOURCE_DIR "/tests/fixtures/version1.plan"

static void assert_is_the_fixture(const struct problem *plan)
{
    ck_assert_uint_eq(plan->memories.count, 2);
    ck_assert_uint_eq(plan->memories.default_memory, 1);
    ck_assert_str_eq(plan->memories.list[0].nodes, "1");
    ck_assert_uint_eq(plan->memories.list[1].store_latency, 50);
    ck_assert_str_eq(plan->workload.modules.items[1].build_id, "cd34");
    ck_assert_uint_eq(plan->workload.objects.count, 3);
    const struct workload_object *heap = &plan->workload.objects.items[1], *table = heap + 1;
    ck_assert_uint_eq(heap->pin, 0);
    ck_assert_uint_eq(heap->pages, 512);
    ck_assert_uint_eq(heap->frames.count, 4);
    ck_assert_uint_eq(heap->frames.items[1].at.address, 0x1108);
    ck_assert_uint_eq(heap->frames.items[1].source.line, 138);
    ck_assert_uint_eq(heap->frames.items[2].depth, 0);
    ck_assert_uint_eq(heap->frames.items[2].at.module, 1);
    ck_assert_uint_eq(heap->frames.items[3].at.module, NO_INDEX);
    ck_assert_str_eq(table->name, "table<int>");
    ck_assert_uint_eq(table->kind, OBJECT_STATIC);
    ck_assert_uint_eq(table->symbol.module, 0);
    ck_assert_uint_eq(table->symbol.address, 0x4040);
}

/* Reads what was written to the temporary file, and closes it. */
static struct error *read_back(struct problem *plan, FILE *file)
{
    fflush(file);
    AUTO_FREE char *path = xformat("/dev/fd/%d", fileno(file));
    struct error *error = plan_read(plan, path);
    fclose(file);
    return error;
}

TEST(version_1_opens_and_survives_rewriting)
{
    CLEANUP(problem_deinit) struct problem plan = {0};
    assert_ok(plan_read(&plan, FIXTURE));
    assert_is_the_fixture(&plan);

    plan.workload.objects.items[0].name = "a\1\xff\x80\"&\n\u00e9";
    FILE *file = tmpfile();
    plan_write(&plan, (uint8_t[]){1, 0, 0}, file);
    CLEANUP(problem_deinit) struct problem copy = {0};
    assert_ok(read_back(&copy, file));
    assert_is_the_fixture(&copy);
    ck_assert_str_eq(copy.workload.objects.items[0].name, "a???"
                                                          "\"&\n\u00e9");
}

static const char *const released_plans[] = {SOURCE_DIR "/tests/fixtures/release-0.1.plan",
                                             SOURCE_DIR "/tests/fixtures/release-0.2.plan"};

TEST_ROUNDS(a_released_plan_is_written_again_byte_for_byte, ARRAY_SIZE(released_plans))
{
    const char *path = released_plans[_i];
    CLEANUP(problem_deinit) struct problem plan = {0};
    assert_ok(plan_read(&plan, path));
    AUTO_VECTOR(uint8_t, memory_of);
    vector_for_each (object, &plan.workload.objects)
        vector_push(&memory_of, object->pin);
    char original[4096] = "", copy[4096] = "";
    FILE *stream = fopen(path, "re");
    ck_assert_uint_gt(fread(original, 1, sizeof(original) - 1, stream), 1000);
    fclose(stream);
    stream = fmemopen(copy, sizeof(copy), "w");
    plan_write(&plan, memory_of.items, stream);
    fclose(stream);
    ck_assert_str_eq(copy, original);
}

#define START                                                                                      \
    "<plan version='1'><memories><memory name='A' size='1' load-latency='1'/></memories>\n"
#define OBJECT "<object name='x' kind='heap' size='1' "

static const char *const bad_plans[][2] = {
    {"<plan version='2' new='x'/>", ":1: the plan is of version 2"},
    {"<plan version='1'/>", "holds no <memories>"},
    {START OBJECT "memory='B'/></plan>", ":2: 'B' is not one of the memories (A)"},
    {START OBJECT "memory='A' module='0'/></plan>", ":2: there is no module 0"},
    {START OBJECT "memory='A'><context>\n<frame return-address='12'/></context></object></plan>",
     ":3: return-address: '12' is not an address"},
    {START OBJECT "memory='A'/>", ":2: "},
};

TEST_ROUNDS(bad_plans_are_refused_with_their_line, ARRAY_SIZE(bad_plans))
{
    FILE *file = tmpfile();
    fputs(bad_plans[_i][0], file);
    CLEANUP(problem_deinit) struct problem plan = {0};
    assert_error(read_back(&plan, file), bad_plans[_i][1]);
}
