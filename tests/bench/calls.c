/* Builds, evaluates and frees expression trees: short recursive calls, many of them indirect. */
#include <stdio.h>
#include <stdlib.h>

enum {
    DEPTH = 12,
    TREES = 60,
    EVALUATIONS = 100
};

struct expression {
    unsigned (*evaluate)(const struct expression *, unsigned);
    struct expression *left, *right;
};

static unsigned variable(const struct expression *leaf, unsigned x)
{
    return x + (leaf->left == NULL);
}

static unsigned sum(const struct expression *node, unsigned x)
{
    return node->left->evaluate(node->left, x) + node->right->evaluate(node->right, x);
}

static unsigned product(const struct expression *node, unsigned x)
{
    return node->left->evaluate(node->left, x) * node->right->evaluate(node->right, x) | 1;
}

static struct expression *build(int depth)
{
    struct expression *node = calloc(1, sizeof(*node));
    node->evaluate = depth == 0 ? variable : depth % 3 ? sum : product;
    if (depth > 0) {
        node->left = build(depth - 1);
        node->right = build(depth - 1);
    }
    return node;
}

static void destroy(struct expression *node)
{
    if (!node)
        return;
    destroy(node->left);
    destroy(node->right);
    free(node);
}

int main(void)
{
    unsigned total = 0;
    for (int tree = 0; tree < TREES; tree++) {
        struct expression *root = build(DEPTH);
        for (unsigned x = 0; x < EVALUATIONS; x++)
            total += root->evaluate(root, x);
        destroy(root);
    }
    printf("%u\n", total);
    return 0;
}
