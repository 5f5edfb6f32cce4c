/* Two types of one name, size and number of fields. */
static __attribute__((noipa)) long walk_pairs(void)
{
    static volatile struct item {
        long key, value;
    } pairs[8192];
    long sum = 0;
    for (int i = 0; i < 8192; i++)
        sum += pairs[i].key;
    return sum;
}

static __attribute__((noipa)) long walk_spans(void)
{
    static volatile struct item {
        int width;
        long start;
    } spans[8192];
    long sum = 0;
    for (int i = 0; i < 8192; i++)
        sum += spans[i].start;
    return sum;
}

int main(void)
{
    return walk_pairs() + walk_spans() != 0;
}
