/* Changes that get past checksums and syntax, to the code that trusts what was parsed. */
#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <zstd.h>

#include "objgrind/stream/trace_format.h"
#include "tests/fuzz/fuzz.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

size_t mutate_bytes(uint8_t *data, size_t size, size_t room)
{
    return LLVMFuzzerMutate(data, size, room);
}

struct span {
    size_t start, end;
};

/* Changes nothing if the result would not fit. `bytes` may lie in `data`. */
static size_t replace(uint8_t *data, size_t size, size_t room, struct span old, const void *bytes,
                      size_t count)
{
    if (size - (old.end - old.start) + count > room)
        return size;
    AUTO_FREE void *copy = memcpy(xcalloc(count, 1), bytes, count);
    memmove(data + old.start + count, data + old.end, size - old.end);
    memcpy(data + old.start, copy, count);
    return size - (old.end - old.start) + count;
}

/* A small number, or one beside a power of two. */
static uint64_t edge_number(void)
{
    static const unsigned widths[] = {16, 31, 32, 53, 62, 63, 64};
    if (random() % 3 == 0)
        return random() % 4;
    unsigned width = random() % 2 ? widths[random() % ARRAY_SIZE(widths)] : random() % 64;
    return (width < 64 ? 1ULL << width : 0) - random() % 2;
}

static int is_in_line(int byte)
{
    return byte != '\n';
}

/* A run of such bytes at or after a random place; empty if there is none. */
static struct span random_run(const uint8_t *data, size_t size, int (*belongs)(int byte))
{
    size_t start = random() % (size + 1);
    while (start < size && !belongs(data[start]))
        start++;
    size_t end = start;
    while (start && belongs(data[start - 1]))
        start--;
    while (end < size && belongs(data[end]))
        end++;
    return (struct span){start, end};
}

static struct span random_line(const uint8_t *data, size_t size)
{
    struct span line = random_run(data, size, is_in_line);
    return (struct span){line.start, min(line.end + 1, size)};
}

size_t mutate_text(uint8_t *data, size_t size, size_t room)
{
    char number[24];
    struct span line = random_line(data, size), word = random_run(data, size, isalnum);
    size_t place = random_line(data, size).start;
    switch (random() % 10) {
    case 0 ... 3:
        return replace(data, size, room, random_run(data, size, isdigit), number,
                       sprintf(number, "%" PRIu64, edge_number()));
    case 4:
        return replace(data, size, room, random_run(data, size, isalnum), "-", 1);
    case 5:
        return replace(data, size, room, random_run(data, size, isalnum), data + word.start,
                       word.end - word.start);
    case 6:
        return replace(data, size, room, line, "", 0);
    case 7:
        return replace(data, size, room, (struct span){place, place}, data + line.start,
                       line.end - line.start);
    default:
        return mutate_bytes(data, size, room);
    }
}

struct part {
    size_t header; /* Of its block */
    struct span frame;
};

static int continues_number(int byte)
{
    return byte > 0x7f;
}

/* Copies of the program's files are left alone: libdw reads those. Records count the most. */
static bool choose_part(const uint8_t *data, size_t size, struct part *chosen)
{
    struct block_header header;
    unsigned total = 0;
    for (size_t at = strlen(TRACE_FIRST_LINE), end; at + sizeof(header) <= size; at = end) {
        memcpy(&header, data + at, sizeof(header));
        end = at + sizeof(header) + min(header.bytes, size - at - sizeof(header));
        for (size_t start = at + sizeof(header), bytes; header.kind != TRACE_FILE; start += bytes) {
            bytes = ZSTD_findFrameCompressedSize(data + start, end - start);
            if (ZSTD_isError(bytes))
                break;
            unsigned weight = header.kind == TRACE_EVENTS && start == at + sizeof(header) ? 16 : 1;
            if (random() % (total += weight) < weight)
                *chosen = (struct part){at, {start, start + bytes}};
        }
    }
    return total;
}

/* Most bytes of a column mean something only in their place, so most changes move none. */
static size_t mutate_column(uint8_t *data, size_t size, size_t room)
{
    if (!size || random() % 4 == 0)
        return mutate_bytes(data, size, room);
    size_t start = random() % size;
    if (random() % 2) {
        data[start] ^= 1 << random() % 7;
        return size;
    }
    struct span old =
        random() % 2 ? random_run(data, size, continues_number) : (struct span){start, start};
    uint8_t number[10], *end = number;
    put_number(&end, edge_number());
    return replace(data, size, room, (struct span){old.start, min(old.end + 1, size)}, number,
                   end - number);
}

size_t mutate_trace(uint8_t *data, size_t size, size_t room)
{
    static uint8_t plain[1 << 16], packed[ZSTD_COMPRESSBOUND(sizeof(plain))];
    struct part part;
    if (random() % 16 == 0 || !choose_part(data, size, &part))
        return mutate_bytes(data, size, room);
    size_t bytes = ZSTD_decompress(plain, sizeof(plain), data + part.frame.start,
                                   part.frame.end - part.frame.start);
    if (ZSTD_isError(bytes))
        return mutate_bytes(data, size, room);
    struct block_header header;
    memcpy(&header, data + part.header, sizeof(header));
    bytes = (header.kind == TRACE_EVENTS ? mutate_column : mutate_text)(
        plain, bytes, min(bytes + 256, sizeof(plain)));
    size_t new_size = replace(data, size, room, part.frame, packed,
                              ZSTD_compress(packed, sizeof(packed), plain, bytes, 1));
    header.bytes += new_size - size;
    header.check = block_check(header.kind, header.bytes);
    memcpy(data + part.header, &header, sizeof(header));
    return new_size;
}
