#include "objgrind/engine/passages.h"

static enum passage_kind kind_of_passage(const struct code *code, uint32_t from, uint32_t to)
{
    if (code->states[from].roles & (ROLE_CALLS | ROLE_RETURNS))
        return code->states[from].roles & ROLE_CALLS ? PASSAGE_CALL : PASSAGE_RETURN;
    bool stays = code->states[to].roles & ROLE_LOOSE ||
                 code->details.items[from].function == code->details.items[to].function;
    return stays ? PASSAGE_WITHIN : PASSAGE_JUMP;
}

struct passage passage_describe(const struct code *code, uint32_t from, uint32_t to)
{
    unsigned roles = code->states[to].roles;
    return (struct passage){.key = ~key_pair(from, to),
                            .kind = kind_of_passage(code, from, to),
                            .to_stub = roles & ROLE_STUB,
                            .is_plain = !(roles & (ROLE_TOGGLES | ROLE_MAY_HAVE_LOCALS))};
}
