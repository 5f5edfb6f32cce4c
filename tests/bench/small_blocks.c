/* Makes, walks and frees a list of many small blocks, so that records cut every stretch short. */
#include <stdlib.h>

enum {
    NODES = 400000,
    ROUNDS = 3
};

struct node {
    struct node *next;
    long key;
};

int main(void)
{
    long sum = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct node *head = NULL;
        for (long key = 0; key < NODES; key++) {
            struct node *node = malloc(sizeof(*node));
            *node = (struct node){head, key};
            head = node;
        }
        while (head) {
            struct node *next = head->next;
            sum += head->key;
            free(head);
            head = next;
        }
    }
    return sum == 0;
}
