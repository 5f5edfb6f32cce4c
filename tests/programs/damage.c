/* `damage SEED <TRACE`: prints the trace with damage that no checksum shows. */
#define _GNU_SOURCE
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zstd.h>

enum {
    ROOM = 1 << 26,
    RECORD_CODES = 20
};

static uint8_t block[ROOM], part[ROOM], spoilt[ROOM], output[ROOM], *from, *to;
static unsigned rarity, chosen_code, repeats;

static void put(uint64_t value)
{
    for (; value > 0x7f; value >>= 7)
        *to++ = value | 0x80;
    *to++ = value;
}

static uint64_t get(void)
{
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
        value |= (uint64_t)(*from & 0x7f) << shift;
        if (*from++ < 0x80)
            return value;
    }
}

static uint64_t copy(void)
{
    uint64_t value = get();
    put(value);
    return value;
}

/* Now and then moves a difference by any amount. The next one moves back. */
static void spoil_difference(uint64_t *moved, int may_move)
{
    uint64_t value = get(), before = *moved;
    *moved = may_move && random() % rarity == 0 ? (uint64_t)(random() % 5 - 2) << random() % 64 : 0;
    int64_t difference = (value >> 1 ^ -(value & 1)) + *moved - before;
    put((uint64_t)difference << 1 ^ difference >> 63);
}

static int has_text(unsigned code)
{
    return code == 2 || (code >= 14 && code <= 17);
}

static void spoil_record(unsigned code)
{
    static uint64_t moved[RECORD_CODES + 1][16];
    size_t rest = 0;
    copy();
    if (code == 1) {
        spoil_difference(moved[code], code == chosen_code);
        rest = 2 + from[0] + 2 * (from[1] & 7);
    } else {
        for (uint64_t field = 0, fields = copy(); field < fields; field++)
            spoil_difference(&moved[code][field], code == chosen_code);
        rest = has_text(code) ? strlen((char *)from) + 1 : 0;
    }
    to = mempcpy(to, from, rest);
    from += rest;
    /* The last record of the chosen kind comes again, out of its place. */
    if (repeats && chosen_code > 1 && random() % 2000 == 0)
        to = mempcpy(to, (uint8_t[]){chosen_code, 0, 0, 0}, 3 + has_text(chosen_code));
}

static size_t spoil_records(size_t bytes)
{
    for (from = part, to = spoilt; from < part + bytes;) {
        copy();
        for (unsigned code; (code = copy());)
            spoil_record(code);
        for (; copy(); copy())
            copy();
    }
    memcpy(part, spoilt, to - spoilt);
    return to - spoilt;
}

static void spoil_bytes(size_t bytes, long times)
{
    for (; bytes && times; times--)
        part[random() % bytes] ^= random() % 2 ? random() : 1 << random() % 8;
}

int main(int argc, char **argv)
{
    struct {
        uint32_t kind, check;
        uint64_t bytes;
    } header;
    srandom(argc > 1 ? atoi(argv[1]) : 0);
    unsigned kind = (uint8_t) "RRRRRRREECF"[random() % 11], column = random() % 8;
    chosen_code = 1 + random() % (random() % 2 ? 5 : RECORD_CODES - 1);
    rarity = 2 << random() % (chosen_code <= 5 ? 8 : 2);
    repeats = random() % 4 == 0;
    fputs(fgets((char *)block, 100, stdin), stdout);
    while (fread(&header, sizeof(header), 1, stdin) && fread(block, header.bytes, 1, stdin)) {
        size_t written = 0;
        for (size_t done = 0, index = 0, stored; done < header.bytes; done += stored, index++) {
            stored = ZSTD_findFrameCompressedSize(block + done, header.bytes - done);
            size_t bytes = ZSTD_decompress(part, ROOM, block + done, stored);
            if (kind == 'R' && header.kind == 'E' && index == 0)
                bytes = spoil_records(bytes);
            else if (kind == header.kind && (kind != 'E' || index == column))
                spoil_bytes(bytes, 1 + random() % (kind == 'C' ? 1 + bytes / 500 : 3));
            written += ZSTD_compress(output + written, ROOM - written, part, bytes, 1);
        }
        header.bytes = written;
        header.check = ~(header.kind + (uint32_t)written);
        fwrite(&header, sizeof(header), 1, stdout);
        fwrite(output, written, 1, stdout);
    }
    return 0;
}
