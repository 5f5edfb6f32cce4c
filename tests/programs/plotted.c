/* One conflict and one hot field, with known counts. */
enum {
    PAGE = 4096,
    LINES = 32,
    WALKS = 100,
    RECORDS = 2048
};

struct record {
    long hot;
    char cold[56];
};

static _Alignas(PAGE) volatile char strided[LINES * PAGE];
static _Alignas(PAGE) volatile struct record records[RECORDS];

int main(void)
{
    for (unsigned long i = 0; i < WALKS * LINES; i++) /* the walk */
        (void)strided[i % LINES * PAGE];
    for (int i = 0; i < RECORDS; i++)
        (void)records[i].hot;
    return 0;
}
