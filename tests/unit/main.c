/* Runs every registered unit test, and prints TAP. */
#include <stdio.h>

#include "objgrind/base/string_table.h"
#include "tests/unit/unit.h"

enum {
    TIMEOUT_SECONDS = 120
};

static SRunner *runner;
static struct string_table suite_names;
static VECTOR(TCase *) cases;

void unit_register(const char *file, const TTest *test, int rounds)
{
    AUTO_FREE char *stem = xstrdup(basename(file));
    *strchrnul(stem, '.') = '\0';
    uint32_t index = string_table_add(&suite_names, stem);
    if (index == cases.count) {
        Suite *suite = suite_create(suite_names.strings.items[index]);
        vector_push(&cases, tcase_create(suite_names.strings.items[index]));
        tcase_set_timeout(cases.items[index], TIMEOUT_SECONDS);
        suite_add_tcase(suite, cases.items[index]);
        if (runner)
            srunner_add_suite(runner, suite);
        else
            runner = srunner_create(suite);
    }
    tcase_add_loop_test(cases.items[index], test, 0, rounds);
}

int main(void)
{
    srunner_set_tap(runner, "-");
    srunner_run_all(runner, CK_SILENT);
    int failures = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failures != 0;
}
