#include "objgrind/engine/delay_options.h"

#include <ctype.h>
#include <stddef.h>
#include <stdio.h>

#include "objgrind/base/line_reader.h"
#include "objgrind/base/quantity.h"

enum {
    LARGEST_NUMBER = 65535,
    LARGEST_PAGE_SHIFT = 30,
};

/* Each is a list of uint32_t in a machine. */
static const struct setting {
    const char *name;
    size_t offset, count;
    const char *form;
} settings[] = {
#define PLACE(member)                                                                              \
    offsetof(struct machine, member), sizeof(((struct machine *)0)->member) / (sizeof(uint32_t))
#define BY_PATTERN "prefetched,independent,dependent, such as 2,4,10"
    {"page-size", PLACE(page_shift), NULL},
    {"TLB1", PLACE(tlbs[0]), "entries,ways, such as 64,4"},
    {"TLB2", PLACE(tlbs[1]), "entries,ways, such as 1536,12"},
    {"L2-cycles", PLACE(latencies.misses[SUPPLIER_L2]), BY_PATTERN},
    {"LL-cycles", PLACE(latencies.misses[SUPPLIER_LL]), BY_PATTERN},
    {"memory-cycles", PLACE(latencies.misses[SUPPLIER_MEMORY]), BY_PATTERN},
    {"TLB-cycles", PLACE(latencies.tlbs), "second-level,walk, such as 2,30"},
};

static const struct setting *find_setting(const char *name)
{
    for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
        if (strcmp(name, settings[i].name) == 0)
            return &settings[i];
    }
    return NULL;
}

static uint32_t *numbers_of(const struct machine *machine, const struct setting *setting)
{
    return (uint32_t *)((char *)machine + setting->offset);
}

bool is_delay_option(const char *name)
{
    return find_setting(name);
}

static struct error *parse_page_size(const char *value, uint32_t *shift)
{
    uint64_t bytes;
    TRY(parse_size(value, &bytes));
    if (bytes >> SMALL_PAGE_SHIFT == 0 || bytes > 1U << LARGEST_PAGE_SHIFT || (bytes & (bytes - 1)))
        return error_new("the page size must be a power of two from 4K to 1G");
    *shift = __builtin_ctzll(bytes);
    return NULL;
}

struct error *delay_option_parse(struct machine *machine, const char *name, const char *value)
{
    const struct setting *setting = find_setting(name);
    uint32_t *numbers = numbers_of(machine, setting);
    if (!setting->form)
        return parse_page_size(value, numbers);
    AUTO_FREE char *copy = xstrdup(value);
    char *rest = copy;
    for (size_t i = 0; i < setting->count; i++) {
        const char *text = strsep(&rest, ",");
        if (!rest != (i + 1 == setting->count))
            return error_new("the value is given as %s", setting->form);
        uint64_t number;
        TRY(parse_count(text + strspn(text, " "), &number));
        if (number < 1 || number > LARGEST_NUMBER)
            return error_new("each number must be from 1 to %d", LARGEST_NUMBER);
        numbers[i] = number;
    }
    for (const struct tlb_geometry *tlb = machine->tlbs; tlb < machine->tlbs + TLB_LEVELS; tlb++) {
        if (tlb->ways && tlb->entries % tlb->ways)
            return error_new("%u entries are not whole sets of %u ways", tlb->entries, tlb->ways);
    }
    return NULL;
}

void delay_options_fill(struct machine *machine, const struct machine *from)
{
    for (const struct setting *next = settings; next < settings + ARRAY_SIZE(settings); next++) {
        if (!*numbers_of(machine, next))
            memcpy(numbers_of(machine, next), numbers_of(from, next),
                   next->count * sizeof(uint32_t));
    }
}

void delay_options_fill_usual(struct machine *machine)
{
    static const struct machine usual = {
        .page_shift = SMALL_PAGE_SHIFT,
        .tlbs = {{64, 4}, {1536, 12}},
        .latencies = {.misses = {{2, 3, 10}, {3, 8, 50}, {12, 60, 400}}, .tlbs = {1, 20}},
    };
    delay_options_fill(machine, &usual);
}

char *delay_options_text(const struct machine *machine)
{
    char *text;
    size_t length;
    FILE *out = open_memstream(&text, &length);
    for (const struct setting *next = settings; next < settings + ARRAY_SIZE(settings); next++) {
        const uint32_t *numbers = numbers_of(machine, next);
        if (!*numbers)
            continue;
        fprintf(out, "--%s=%u", next->name, next->form ? numbers[0] : 1U << numbers[0]);
        for (size_t i = 1; i < next->count; i++)
            fprintf(out, ",%u", numbers[i]);
        fputc('\n', out);
    }
    fclose(out);
    return text;
}

/* The nodes of a cluster share a home, and differ in their processors. */
char *calibration_path(const char *processor)
{
    AUTO_FREE char *name = xstrdup(*processor ? processor : "unnamed");
    for (char *next = name; *next; next++)
        *next = isalnum((unsigned char)*next) ? *next : '-';
    const char *folder = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    if (folder && *folder == '/')
        return xformat("%s/objgrind/%s.cycles", folder, name);
    return home && *home ? xformat("%s/.config/objgrind/%s.cycles", home, name) : NULL;
}

static struct error *parse_line(struct machine *machine, char *line)
{
    size_t length = strcspn(line, "#");
    while (length && isspace((unsigned char)line[length - 1]))
        length--;
    line[length] = '\0';
    if (!length)
        return NULL;
    line += strspn(line, " \t-");
    const char *name = strsep(&line, "=");
    if (!line || !is_delay_option(name))
        return error_new("this is no option of latencies or TLBs; run `objgrind calibrate` again");
    return delay_option_parse(machine, name, line);
}

struct error *delay_options_fill_calibrated(struct machine *machine, const char *processor)
{
    AUTO_FREE char *path = calibration_path(processor);
    FILE *file = path ? fopen(path, "re") : NULL;
    /* A home that this user cannot enter holds nothing of theirs. */
    if (!file)
        return NULL;
    struct machine calibrated = {0};
    CLEANUP(line_reader_deinit) struct line_reader lines = {.stream = file, .path = path};
    struct error *error;
    while (!(error = line_reader_next(&lines)) && lines.line)
        TRY(error_wrap(parse_line(&calibrated, lines.line), "%s:%zu", path, lines.number));
    delay_options_fill(machine, &calibrated);
    return error;
}
