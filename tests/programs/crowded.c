/* Two arrays of 192 KiB are swept in turn, 100 times. A cache of 256 KiB holds either, not both. */
enum {
    BYTES = 192 << 10
};

static volatile char first[BYTES] __attribute__((aligned(4096)));
static volatile char second[BYTES] __attribute__((aligned(4096)));

int main(void)
{
    for (int sweep = 0; sweep < 200; sweep++) {
        for (int i = 0; i < BYTES; i += 64)
            (void)(sweep % 2 ? second : first)[i];
    }
    return 0;
}
