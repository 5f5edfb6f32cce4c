/* What identifies an object, a loop and a function, from the surest key to the loosest. */
#include "analyzers/diff/match.h"

/* One profile on its way in. */
struct intake {
    struct comparison *comparison;
    const struct profile *profile;
    enum side side;
    struct index_map by_identity; /* Of the subject's entities */
};

static uint64_t hash_words(const uint64_t *words, size_t count)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = hash_mix(hash, words[i]);
    return hash | 1;
}

#define KEY(...) hash_words((uint64_t[]){__VA_ARGS__}, ARRAY_SIZE(((uint64_t[]){__VA_ARGS__})))

static const char *intern(struct intake *intake, const char *text)
{
    return string_table_intern(&intake->comparison->strings, text);
}

/* The same number on both sides. */
static uint64_t word(struct intake *intake, const char *text)
{
    return string_table_add(&intake->comparison->strings, text ?: "");
}

/* Two checkouts have different folders. */
static uint64_t file_word(struct intake *intake, const char *path)
{
    return word(intake, path ? basename(path) : NULL);
}

static uint64_t module_word(struct intake *intake, uint32_t module)
{
    return file_word(intake,
                     module == NO_INDEX ? NULL : intake->profile->modules.items[module].path);
}

/* Adds the entity, or only its costs if there is one with this identity. */
static void add_copy(struct intake *intake, enum subject subject, uint64_t identity,
                     struct entity *entity)
{
    entities *known = &intake->comparison->of[subject][intake->side];
    uint32_t index = index_map_intern(&intake->by_identity, identity, known->count);
    entity->partner = NO_INDEX;
    if (index == known->count)
        vector_push(known, *entity);
    else
        costs_add(&known->items[index].costs, &entity->costs);
}

/* For a name such as "app:.got", which changes with the program's; else 0. */
static uint64_t section_key(struct intake *intake, const struct profile_object *object)
{
    const char *colon = strchr(object->name, ':');
    AUTO_FREE char *before = xformat("%.*s", colon ? (int)(colon - object->name) : 0, object->name);
    if (!*before || word(intake, before) != module_word(intake, object->module))
        return 0;
    return KEY(object->kind, word(intake, colon));
}

/*
 * A name that holds a site, as "buffer (a.c:12)" does, passes to another object when lines move.
 * Such objects go by what comes before the site, and by their order in the file.
 */
static void set_object_keys(struct intake *intake, const struct profile_object *object,
                            struct entity *entity)
{
    struct site_text site = source_site(object->site);
    const char *named_site = *site.text ? strstr(object->name, site.text) : NULL;
    int length = named_site ? named_site - object->name : (ptrdiff_t)strlen(object->name);
    while (named_site && length && strchr(" (", object->name[length - 1]))
        length--;
    AUTO_FREE char *stem = xformat("%.*s", length, object->name);
    uint64_t home = KEY(object->kind, word(intake, object->function));
    uint64_t family = KEY(home, word(intake, stem));
    entity->keys[0] = KEY(family, file_word(intake, object->site.file), object->bytes);
    entity->keys[1] = KEY(family, file_word(intake, object->site.file));
    entity->keys[2] = named_site ? 0 : KEY(word(intake, object->name));
    entity->keys[3] = object->identity ? KEY(word(intake, object->identity)) : 0;
    entity->keys[4] = KEY(family);
    entity->keys[5] = *site.text ? KEY(home, word(intake, site.text)) : section_key(intake, object);
    entity->place = object->site.line;
}

static void add_objects(struct intake *intake)
{
    AUTO_FREE struct costs *costs = profile_costs_by_object(intake->profile);
    for (uint32_t index = 0; index < intake->profile->objects.count; index++) {
        const struct profile_object *object = &intake->profile->objects.items[index];
        struct entity entity = {.name = object->name, .costs = costs[index], .partner = NO_INDEX};
        set_object_keys(intake, object, &entity);
        vector_push(&intake->comparison->of[SUBJECT_OBJECTS][intake->side], entity);
    }
}

static void add_functions(struct intake *intake)
{
    AUTO_FREE struct costs *costs = profile_costs_by_function(intake->profile);
    for (uint32_t index = 0; index < intake->profile->functions.count; index++) {
        const struct profile_function *function = &intake->profile->functions.items[index];
        const char *name = function->name ?: "???";
        uint64_t own = word(intake, name), file = file_word(intake, function->source.file);
        uint64_t module = module_word(intake, function->module);
        struct entity entity = {
            .name = name,
            .costs = costs[index],
            .keys = {KEY(own, file, module), KEY(own, file), KEY(own, module), KEY(own)},
            .place = function->address,
        };
        costs_add(&intake->comparison->totals[intake->side], &costs[index]);
        if (costs_nonzero(&costs[index]))
            add_copy(intake, SUBJECT_FUNCTIONS, entity.keys[0], &entity);
    }
}

/* Equal for two regions that touch the same objects. */
static uint64_t objects_key(const struct intake *intake, struct region_breakdown *breakdown,
                            uint32_t region)
{
    const entities *objects = &intake->comparison->of[SUBJECT_OBJECTS][intake->side];
    uint64_t key = 0;
    region_breakdown_select(breakdown, region);
    vector_for_each (used, &breakdown->objects) {
        uint32_t partner = objects->items[used->object].partner;
        bool is_spill = intake->profile->objects.items[used->object].kind == OBJECT_STACK;
        if (partner != NO_INDEX && !is_spill)
            key += KEY(intake->side == OLD ? used->object : partner);
    }
    return key;
}

/* What a region is known by, apart from its place. */
struct traits {
    uint64_t objects;
    uint64_t all_objects; /* With those of its inner loops, since it may touch none itself */
    uint32_t depth;       /* From 1, in its own function's source wherever that was inlined */
};

static void find_depths(const struct profile *profile, struct traits *traits)
{
    for (uint32_t loop = 0; loop < profile->loops.count; loop++) {
        uint32_t parent = profile->loops.items[loop].parent;
        bool is_inner = parent != NO_INDEX &&
                        strcmp(region_owner(profile, parent), region_owner(profile, loop)) == 0;
        traits[loop].depth = is_inner ? traits[parent].depth + 1 : 1;
    }
}

static struct traits *find_traits(const struct intake *intake)
{
    const struct profile *profile = intake->profile;
    struct traits *traits = xcalloc(profile_region_count(profile) + 1, sizeof(*traits));
    CLEANUP(region_breakdown_deinit) struct region_breakdown breakdown;
    region_breakdown_init(&breakdown, profile);
    for (uint32_t region = profile_region_count(profile); region--;) {
        const struct profile_loop *loop = region_loop(profile, region);
        traits[region].objects = objects_key(intake, &breakdown, region);
        traits[region].all_objects += traits[region].objects;
        if (loop && loop->parent != NO_INDEX)
            traits[loop->parent].all_objects += traits[region].all_objects;
    }
    find_depths(profile, traits);
    return traits;
}

/* Depth comes late, since the compiler's peeling and unrolling change it. */
static void add_region(struct intake *intake, uint32_t region, const struct traits *traits,
                       const struct costs *costs)
{
    const struct profile *profile = intake->profile;
    const struct profile_loop *loop = region_loop(profile, region);
    const struct profile_function *function =
        &profile->functions.items[region_function(profile, region)];
    struct source_position source = loop ? loop->source : function->source;
    struct entity entity = {.name = intern(intake, region_site(profile, region).text),
                            .function = region_owner(profile, region),
                            .costs = *costs,
                            .place = source.line
                                         ?: loop ? loop->address
                                                 : function->address};
    uint64_t owner = KEY(word(intake, entity.function), loop != NULL);
    uint64_t file = file_word(intake, source.file), site = word(intake, entity.name);
    entity.keys[0] = KEY(owner, traits->all_objects, costs->of[EVENT_IR], costs_accesses(costs));
    entity.keys[1] = traits->objects ? KEY(owner, traits->objects) : 0;
    entity.keys[2] = KEY(owner, file);
    entity.keys[3] = KEY(owner, traits->depth, traits->all_objects);
    entity.keys[4] = KEY(owner, traits->depth);
    entity.keys[5] = source.line ? KEY(owner, source.line - function->source.line) : 0;
    entity.keys[6] = KEY(owner, site);
    add_copy(intake, SUBJECT_LOOPS, KEY(owner, traits->depth, file, site), &entity);
}

/* The objects are paired already. */
static void add_loops(struct intake *intake)
{
    AUTO_FREE struct costs *costs = profile_costs_by_region(intake->profile);
    AUTO_FREE struct traits *traits = find_traits(intake);
    for (uint32_t region = 0; region < profile_region_count(intake->profile); region++) {
        if (costs_nonzero(&costs[region]))
            add_region(intake, region, &traits[region], &costs[region]);
    }
}

void comparison_init(struct comparison *comparison, const struct profile *old,
                     const struct profile *new)
{
    static void (*const adders[SUBJECT_COUNT])(struct intake *) = {
        [SUBJECT_OBJECTS] = add_objects,
        [SUBJECT_LOOPS] = add_loops,
        [SUBJECT_FUNCTIONS] = add_functions,
    };
    *comparison = (struct comparison){.profiles = {old, new}, .events = old->events & new->events};
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++) {
        for (enum side side = OLD; side < SIDES; side++) {
            struct intake intake = {comparison, comparison->profiles[side], side, {0}};
            adders[subject](&intake);
            index_map_deinit(&intake.by_identity);
        }
        pair_entities(comparison->of[subject]);
    }
}

void comparison_deinit(struct comparison *comparison)
{
    for (enum subject subject = 0; subject < SUBJECT_COUNT; subject++) {
        for (enum side side = OLD; side < SIDES; side++)
            vector_free(&comparison->of[subject][side]);
    }
    string_table_deinit(&comparison->strings);
}
