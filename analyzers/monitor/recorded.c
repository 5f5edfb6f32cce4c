#include "analyzers/monitor/recorded.h"

#include <inttypes.h>
#include <math.h>

#include "analyzers/monitor/observer.h"
#include "objgrind/base/paths.h"
#include "objgrind/base/spreadsheet.h"

#define DIGITS "0123456789"
#define BILLION 1000000000

enum {
    FEW_EVENTS = 1 << 18, /* More than these are read twice, and not held */
};

enum {
    TAP_COLUMN,
    TIME_COLUMN,
    LENGTH_COLUMN,
    VALUE_COLUMN,
    STATE_COLUMN
};

static const struct spreadsheet_column columns[] = {
    {"tap", false}, {"time", false}, {"length", true}, {"value", true}, {"state", true}, {0}};

static __int128 power_of_ten(int exponent)
{
    __int128 power = 1;
    while (exponent-- > 0)
        power *= 10;
    return power;
}

/* Exact, to nine decimals. False for anything but digits, one mark and an exponent. */
static bool parse_decimal(const char *text, char separator, __int128 *billionths)
{
    size_t whole = strspn(text, DIGITS);
    bool has_mark = text[whole] == '.' || text[whole] == ',';
    size_t fraction = has_mark ? strspn(text + whole + 1, DIGITS) : 0;
    char *end = (char *)text + whole + has_mark + fraction;
    bool may_be_thousands = fraction == 3 && !*end && whole && whole <= 3 && text[0] != '0' &&
                            !(text[whole] == '.' && separator == ',');
    long exponent = (*end == 'e' || *end == 'E') && end[1] ? strtol(end + 1, &end, 10) : 0;
    if (*end || may_be_thousands || !(whole + fraction) || whole + fraction > 36 ||
        exponent < -99 || exponent > 19 - (long)whole)
        return false;
    __int128 digits = 0;
    for (size_t i = 0; i < whole + has_mark + fraction; i++)
        digits = i == whole ? digits : 10 * digits + (text[i] - '0');
    long shift = 9 + exponent - (long)fraction;
    __int128 scale = power_of_ten(min(labs(shift), 37));
    *billionths = shift >= 0 ? digits * scale : (digits + scale / 2) / scale;
    return true;
}

static struct error *read_number(struct recorded *recorded, const struct spreadsheet_row *row,
                                 unsigned column, __int128 *billionths)
{
    const char *text = row->fields[column];
    if (!*text)
        return NULL;
    if (!parse_decimal(text + (*text == '-'), row->separator, billionths)) {
        uint64_t count;
        struct error *error = spreadsheet_count(row, column, &count);
        if (error) {
            error_free(error);
            return error_new(
                "%s: '%s' is not a plain number such as 1250.5, with no mark between thousands",
                columns[column].name, text);
        }
        *billionths = (__int128)count * BILLION;
    }
    for (int64_t fraction = *billionths % BILLION;
         fraction && fraction % (int64_t)power_of_ten(9 - recorded->decimals);)
        recorded->decimals++;
    *billionths *= *text == '-' ? -1 : 1;
    return NULL;
}

static struct error *read_state(const char *text, struct recorded_event *event)
{
    static const char *const states[STATES] = {"absent", "working", "starved", "blocked"};
    for (size_t state = 0; state < STATES; state++) {
        if (strcasecmp(text, states[state]) == 0) {
            event->value = state;
            event->is_state = true;
        }
    }
    return event->is_state || !*text
               ? NULL
               : error_new("the state '%s' is not working, starved, blocked or absent", text);
}

static struct error *read_event(struct recorded *recorded, const struct spreadsheet_row *row,
                                struct recorded_event *event)
{
    const char *name = row->fields[TAP_COLUMN];
    if (strpbrk(name, "\"\t\r\n") || strlen(name) > MAX_TAP_NAME)
        return error_new(
            "a tap's name has at most %d bytes, and no quotation mark, tab or line end",
            MAX_TAP_NAME);
    *event = (struct recorded_event){.tap = string_table_add(&recorded->taps, name),
                                     .has_length = *row->fields[LENGTH_COLUMN]};
    if (event->tap == MAX_TAPS_IN_RUN)
        return error_new("there are more than %d taps", MAX_TAPS_IN_RUN);
    TRY(read_number(recorded, row, TIME_COLUMN, &event->time));
    TRY(read_number(recorded, row, LENGTH_COLUMN, &event->length));
    TRY(read_number(recorded, row, VALUE_COLUMN, &event->value));
    return read_state(row->fields[STATE_COLUMN], event);
}

/* A spreadsheet may show a sum rounded. */
static bool is_sum_of_rows(const struct recorded *recorded, const char *name, double time)
{
    return spreadsheet_names_sum(name) && recorded->count > 1 &&
           fabs(time - recorded->sum_of_times) <= fabs(time) / 100;
}

static struct error *note_tap(struct recorded *recorded, const struct recorded_event *event)
{
    const char *name = recorded->taps.strings.items[event->tap];
    if (event->tap == recorded->facts.count) {
        if (is_sum_of_rows(recorded, name, event->time))
            return error_new("'%s' is the sum of the rows above, not a tap; remove it", name);
        vector_push(&recorded->facts, (struct recorded_tap){event->has_length, event->is_state});
    }
    struct recorded_tap *facts = &recorded->facts.items[event->tap];
    if (facts->has_state != event->is_state || facts->has_length != event->has_length)
        return error_new("some rows of %s have a %s and some have none", name,
                         facts->has_state != event->is_state ? "state" : "length");
    return NULL;
}

static __int128 magnitude(__int128 number)
{
    return number < 0 ? -number : number;
}

static struct error *survey_row(const struct spreadsheet_row *row, void *context)
{
    struct recorded *recorded = context;
    const size_t limit = recorded->limit;
    struct recorded_event event;
    TRY(read_event(recorded, row, &event));
    TRY(note_tap(recorded, &event));
    if (!recorded->count)
        recorded->earliest = recorded->latest = event.time;
    recorded->is_unsorted |= event.time < recorded->latest;
    recorded->earliest = min(recorded->earliest, event.time);
    recorded->latest = max(recorded->latest, event.time);
    __int128 size = max(magnitude(event.value), magnitude(event.length));
    recorded->largest = max(recorded->largest, size);
    recorded->sum_of_times += event.time;
    event.row = recorded->count++;
    if (recorded->count > limit && (recorded->is_unsorted || recorded->most_held > limit))
        return error_new("more than %zu events must be in order of time, and not in a pipe", limit);
    if (recorded->count <= recorded->most_held)
        vector_push(&recorded->events, event);
    else
        vector_free(&recorded->events);
    return NULL;
}

static int by_time(const void *first, const void *second)
{
    const struct recorded_event *a = first, *b = second;
    return compare_values(a->time, b->time) ?: compare_values(a->row, b->row);
}

static struct error *survey_file(struct recorded *recorded, const char *path, size_t limit,
                                 size_t most_held)
{
    *recorded = (struct recorded){.path = path, .limit = limit, .most_held = most_held};
    TRY(spreadsheet_read(path, columns, survey_row, recorded));
    return recorded->count ? NULL : error_new("%s holds no event", path);
}

struct error *recorded_read(struct recorded *recorded, const char *path, size_t limit)
{
    TRY(survey_file(recorded, path, limit,
                    is_regular_file(path) ? min(FEW_EVENTS, limit) : SIZE_MAX));
    if (recorded->is_unsorted && !recorded->events.count) {
        recorded_deinit(recorded);
        TRY(survey_file(recorded, path, limit, SIZE_MAX));
    }
    if (recorded->is_unsorted)
        vector_sort(&recorded->events, by_time);
    /* Rules work in doubles, where times since 1970 in nanoseconds would lose their last digits. */
    __int128 unit = power_of_ten(9 - recorded->decimals), bound = unit * (NEVER / 4);
    if (magnitude(recorded->latest) >= unit << 53)
        recorded->origin = recorded->earliest;
    if (magnitude(recorded->earliest - recorded->origin) >= bound ||
        magnitude(recorded->latest - recorded->origin) >= bound || recorded->largest >= bound)
        return error_new("%s: with %u decimals, its numbers need more than 18 digits", path,
                         recorded->decimals);
    return NULL;
}

void recorded_deinit(struct recorded *recorded)
{
    string_table_deinit(&recorded->taps);
    vector_free(&recorded->facts);
    vector_free(&recorded->events);
}

int64_t recorded_duration(const struct recorded *recorded)
{
    return (recorded->latest - recorded->earliest) / power_of_ten(9 - recorded->decimals);
}

static enum tap_kind kind_of(const struct recorded *recorded, uint32_t tap)
{
    const struct recorded_tap *facts = &recorded->facts.items[tap];
    AUTO_FREE char *pops = xformat("%s" POP_SUFFIX, recorded->taps.strings.items[tap]);
    bool is_queue = facts->has_length || string_table_find(&recorded->taps, pops) != NO_INDEX;
    return facts->has_state ? TAP_BLOCK : is_queue ? TAP_QUEUE : TAP_EDGE;
}

static struct error *check_operand(const struct recorded *recorded, const struct operand *operand)
{
    uint32_t tap = string_table_find(&recorded->taps, operand->tap);
    if (tap == NO_INDEX)
        return error_new("the file has no tap named %s", operand->tap);
    enum tap_kind kind = kind_of(recorded, tap);
    if (operand_is_length(operand) && kind != TAP_QUEUE && !queue_name_length(operand->tap))
        return error_new("the file has neither a length for %s nor a tap %s" POP_SUFFIX,
                         operand->tap, operand->tap);
    if (operand_is_state(operand) && kind != TAP_BLOCK)
        return error_new("the file has no state for %s", operand->tap);
    return NULL;
}

struct error *recorded_check(const struct recorded *recorded, const struct setup *setup)
{
    vector_for_each (question, &setup->questions) {
        const struct expression *expression = &(*question)->expression;
        for (unsigned i = 0; i < expression->operand_count; i++)
            TRY(error_wrap(check_operand(recorded, &expression->operands[i]), "'%s'",
                           (*question)->text));
    }
    return NULL;
}

struct player {
    struct recorded *recorded;
    struct journal *journal;
    struct observer observer;
    VECTOR(struct tap *) taps;
    int64_t unit, terms[BASIC_TERMS];
    __int128 time;
    size_t count;
};

static void player_deinit(struct player *player)
{
    observer_deinit(&player->observer);
    vector_free(&player->taps);
}

static void play_event(struct player *player, const struct recorded_event *event)
{
    int64_t *terms = player->terms, unit = player->unit;
    terms[TERM_TIME] = (event->time - player->recorded->origin) / unit;
    terms[TERM_VALUE] = event->is_state ? event->value : event->value / unit;
    terms[TERM_LENGTH] = event->has_length ? event->length / unit : NO_LENGTH;
    observer_take(&player->observer, player->taps.items[event->tap], terms);
    if (player->observer.messages.count)
        journal_add_own(player->journal, MONITOR_SOURCE, &player->observer.messages);
    player->time = event->time;
    player->count++;
}

static struct error *play_row(const struct spreadsheet_row *row, void *context)
{
    struct player *player = context;
    const struct recorded *recorded = player->recorded;
    struct recorded_event event;
    TRY(read_event(player->recorded, row, &event));
    if (event.tap >= player->taps.count || event.time < player->time ||
        event.time > recorded->latest || magnitude(event.value) > recorded->largest ||
        magnitude(event.length) > recorded->largest)
        return error_new("the file changed while it was read");
    play_event(player, &event);
    return NULL;
}

struct error *recorded_play(struct recorded *recorded, struct journal *journal)
{
    CLEANUP(player_deinit)
    struct player player = {recorded, journal, .unit = power_of_ten(9 - recorded->decimals),
                            .time = recorded->earliest};
    struct observer *observer = &player.observer;
    observer_init(observer, journal->results.setup, OBSERVER_ALONE);
    for (uint32_t tap = 0; tap < recorded->facts.count; tap++)
        vector_push(&player.taps, observer_declare(observer, recorded->taps.strings.items[tap],
                                                   kind_of(recorded, tap)));
    vector_for_each (event, &recorded->events)
        play_event(&player, event);
    if (!recorded->events.count)
        TRY(spreadsheet_read(recorded->path, columns, play_row, &player));
    if (player.count != recorded->count)
        return error_new("%s changed while it was read", recorded->path);
    observer_finish(observer, player.terms[TERM_TIME]);
    buffer_printf(&observer->messages, "end\t%" PRId64 "\n", player.terms[TERM_TIME]);
    journal_add_own(journal, MONITOR_SOURCE, &observer->messages);
    return NULL;
}
