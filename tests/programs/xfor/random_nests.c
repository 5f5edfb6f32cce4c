/*
 * random_nests SEED COUNT writes a program of random xfor nests. Beside each stand its statements
 * in plain loops, one by one, which note their positions; compare.h sorts those and compares.
 */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_DEPTH = 3,
    MAX_LOOPS = 3,
    MAX_STATEMENTS = 4,
    TEXT = 80
};

struct loop {
    char name[16], first[TEXT], test[2 * TEXT], step[TEXT], grain[TEXT], offset[TEXT];
};

struct level {
    struct loop loops[MAX_LOOPS];
    int item; /* The one being written */
};

static struct level levels[MAX_DEPTH];
static int depth_count, loop_count, statement_count;
static bool declares_indices, has_grains;
static FILE *plain;

static int pick(int bound)
{
    return lrand48() % bound;
}

static void random_affine(char *text, int depth, int loop, int least, int choices)
{
    static const char *const invariants[] = {"n", "m", "-n", "2 * (n - 1)", "m / 2"};
    text += sprintf(text, "%d", least + pick(choices));
    if (!pick(3))
        text += sprintf(text, " + %s", invariants[pick(pick(3) ? 2 : 5)]);
    if (depth && !pick(4))
        sprintf(text, " %c %s", "++-"[pick(3)], levels[pick(depth)].loops[loop].name);
}

static void random_loop(struct loop *loop, int depth, int number)
{
    char name[16], low[TEXT] = "0", high[TEXT];
    bool is_down = !pick(4);
    sprintf(name, "%c%d", "ijk"[depth], number);
    strcpy(loop->name, name);
    if (pick(2))
        random_affine(low, depth, number, -3, 5);
    random_affine(high, depth, number, 1, 6);
    strcpy(loop->first, is_down ? high : low);
    sprintf(loop->test, "%s %c%s %s", name, "<>"[is_down], pick(2) ? "=" : "",
            is_down ? low : high);
    if (!pick(8))
        sprintf(strchr(loop->test, 0), " && %d %c 2 * %s", is_down ? -3 : 9, "><"[is_down], name);
    if (pick(4))
        sprintf(loop->step, "%s%s", name, is_down ? "--" : "++");
    else
        sprintf(loop->step, "%s %c= %d", name, "+-"[is_down], 1 + pick(3));
    sprintf(loop->grain, "%d", has_grains ? 1 + pick(3) : 1);
    strcpy(loop->offset, "0");
    if (pick(2))
        random_affine(loop->offset, depth, number, -2, 5);
}

#define PRINT_CLAUSE(level, end, ...)                                                              \
    for (const struct loop *loop = (level)->loops; loop < (level)->loops + loop_count; loop++) {   \
        printf(__VA_ARGS__);                                                                       \
        fputs(loop + 1 < (level)->loops + loop_count ? ", " : (end), stdout);                      \
    }

static void write_statement(int last, int label)
{
    char indices[TEXT] = "", body[2 * TEXT] = "";
    for (int depth = 0; depth <= last; depth++) {
        const struct loop *loop = &levels[depth].loops[label];
        fprintf(plain, "for (int %s = %s, c%d = 0; %s; %s, c%d++)\n", loop->name, loop->first,
                depth, loop->test, loop->step, depth);
        sprintf(strchr(indices, 0), ", %s", loop->name);
    }
    /* A break would also end the label's other statements, which have plain loops of their own. */
    if (statement_count == 0 && depth_count == last + 1 && label == 0 && !pick(3))
        sprintf(body, "if ((i0 + %s) %% 4 == 3) %s; ", levels[last].loops[0].name,
                pick(2) ? "break" : "continue");
    printf("%d: %sRAN(%d%s);\n", label, body, statement_count, indices);
    fprintf(plain, "{ %sEXPECT((KEY{", body);
    for (int depth = 0; depth <= last; depth++) {
        const struct loop *loop = &levels[depth].loops[label];
        fprintf(plain, "%s + %s * c%d, %d, ", loop->offset, loop->grain, depth, levels[depth].item);
    }
    fprintf(plain, "}), %d%s); }\n", statement_count++, indices);
}

static void write_level(int depth)
{
    struct level *level = &levels[depth];
    for (int number = 0; number < loop_count; number++)
        random_loop(&level->loops[number], depth, number);
    printf("xfor (%s", declares_indices ? "int " : "");
    PRINT_CLAUSE(level, "; ", "%s = %s", loop->name, loop->first)
    PRINT_CLAUSE(level, "; ", "%s", loop->test)
    PRINT_CLAUSE(level, "; ", "%s", loop->step)
    PRINT_CLAUSE(level, "; ", "%s", loop->grain)
    PRINT_CLAUSE(level, ") {\n", "%s", loop->offset)
    level->item = 0;
    if (depth + 1 == depth_count) {
        for (int turn = pick(loop_count); level->item < loop_count; level->item++)
            write_statement(depth, (level->item + turn) % loop_count);
    } else {
        for (int inner = pick(4) == 0, items = inner + 1 + !pick(4); level->item < items;
             level->item++) {
            if (level->item == inner ||
                (statement_count < MAX_STATEMENTS && loop_count == 1 && pick(2)))
                write_level(depth + 1);
            else
                write_statement(depth, pick(loop_count));
        }
    }
    puts("}");
}

static void write_nest(int number)
{
    char *plain_text;
    size_t bytes;
    plain = open_memstream(&plain_text, &bytes);
    depth_count = 1 + pick(MAX_DEPTH);
    loop_count = 1 + pick(depth_count == 1 ? MAX_LOOPS : MAX_LOOPS - 1);
    statement_count = 0;
    declares_indices = pick(2);
    has_grains = !pick(3);
    printf("static void nest%d(int n, int m)\n{\n", number);
    if (!declares_indices)
        printf("%s i0, i1, i2, j0, j1, k0, k1;\n", pick(2) ? "int" : "long");
    write_level(0);
    fclose(plain);
    printf("%s}\n", plain_text);
    free(plain_text);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    int count = atoi(argv[2]);
    srand48(atoi(argv[1]));
    puts("#include \"compare.h\"");
    for (int number = 0; number < count; number++)
        write_nest(number);
    puts("int main(void)\n{");
    for (int number = 0; number < count; number++)
        printf("compare(%d, nest%d);\n", number, number);
    puts("printf(\"%ld\\n\", compared);\n}");
}
