#include "placement/solver/linear_program.h"

void terms_add(struct terms *terms, int index, double value)
{
    if (!terms->indices.count) {
        vector_push(&terms->indices, 0);
        vector_push(&terms->values, 0);
    }
    vector_push(&terms->indices, index);
    vector_push(&terms->values, value);
}

void terms_deinit(struct terms *terms)
{
    vector_free(&terms->indices);
    vector_free(&terms->values);
}

struct load load_new(const struct packing *packing)
{
    return (struct load){packing->moments, xcalloc(packing->moments + 1, sizeof(double))};
}

void load_add(struct load *load, const struct item *item, double share)
{
    load->pages[item->first] += share * item->pages;
    load->pages[item->last + 1] -= share * item->pages;
}

void load_total(struct load *load)
{
    for (uint32_t moment = 1; moment < load->moments; moment++)
        load->pages[moment] += load->pages[moment - 1];
}

uint32_t load_fullest(const struct load *load, uint32_t first, uint32_t end)
{
    uint32_t fullest = first;
    for (uint32_t moment = first + 1; moment < end; moment++) {
        if (load->pages[moment] > load->pages[fullest])
            fullest = moment;
    }
    return fullest;
}

bool load_exceeds(const struct load *load, uint32_t moment, int64_t capacity)
{
    return load->pages[moment] > capacity * (1 + 1e-6) + 0.01;
}

void load_deinit(struct load *load)
{
    free(take(load->pages));
}

glp_prob *program_new(void)
{
    glp_term_out(GLP_OFF);
    return glp_create_prob();
}

int program_add_share(glp_prob *program, double cost)
{
    int column = glp_add_cols(program, 1);
    glp_set_col_bnds(program, column, GLP_DB, 0, 1);
    glp_set_obj_coef(program, column, cost);
    return column;
}

int program_add_row(glp_prob *program, struct terms *terms, int type, double bound)
{
    int row = glp_add_rows(program, 1);
    glp_set_row_bnds(program, row, type, bound, bound);
    if (terms->indices.count)
        glp_set_mat_row(program, row, terms->indices.count - 1, terms->indices.items,
                        terms->values.items);
    terms->indices.count = terms->values.count = 0;
    return row;
}

int milliseconds_until(double deadline)
{
    return fmin(fmax(1000 * (deadline - seconds_now()), 1), 1e9);
}

bool program_relax(glp_prob *program, double deadline)
{
    glp_smcp options;
    glp_init_smcp(&options);
    options.meth = GLP_PRIMAL;
    options.tol_dj = 1e-10;
    options.tm_lim = milliseconds_until(deadline);
    glp_scale_prob(program, GLP_SF_GM | GLP_SF_EQ | GLP_SF_2N);
    return glp_simplex(program, &options) == 0 && glp_get_status(program) == GLP_OPT;
}

void program_free(glp_prob **program)
{
    glp_delete_prob(take(*program));
}
