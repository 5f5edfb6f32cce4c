/* Each piece fills a buffer of its own, and empties it once all earlier pieces have ended. */
#include "objgrind/base/parallel_output.h"

#include <errno.h>
#include <pthread.h>

#include "objgrind/base/memory.h"
#include "objgrind/base/parallel.h"

enum {
    PIECE_BUFFER_BYTES = 2 << 20
};

struct output {
    FILE *stream;
    size_t count, piece_items;
    item_writer *write;
    const void *data;

    pthread_mutex_t lock;
    pthread_cond_t turn_passed;
    size_t turn; /* The piece that may use `stream` */
    int failure; /* The errno of a failed write, which is lost with its thread */
};

struct piece {
    struct output *output;
    size_t index;
};

static void wait_for_turn(const struct piece *piece)
{
    struct output *output = piece->output;
    pthread_mutex_lock(&output->lock);
    while (output->turn != piece->index)
        pthread_cond_wait(&output->turn_passed, &output->lock);
    pthread_mutex_unlock(&output->lock);
}

static ssize_t pass_bytes_on(void *cookie, const char *bytes, size_t count)
{
    struct piece *piece = cookie;
    wait_for_turn(piece);
    if (fwrite_unlocked(bytes, 1, count, piece->output->stream) != count)
        piece->output->failure = errno;
    return (ssize_t)count;
}

static int pass_turn_on(void *cookie)
{
    struct piece *piece = cookie;
    wait_for_turn(piece);
    pthread_mutex_lock(&piece->output->lock);
    piece->output->turn++;
    pthread_cond_broadcast(&piece->output->turn_passed);
    pthread_mutex_unlock(&piece->output->lock);
    return 0;
}

static void write_piece(void *data, size_t index)
{
    struct output *output = data;
    struct piece piece = {output, index};
    AUTO_FREE char *buffer = xreallocarray(NULL, PIECE_BUFFER_BYTES, 1);
    FILE *stream = fopencookie(
        &piece, "w", (cookie_io_functions_t){.write = pass_bytes_on, .close = pass_turn_on});
    if (!stream)
        abort();
    setvbuf(stream, buffer, _IOFBF, PIECE_BUFFER_BYTES);
    size_t start = index * output->piece_items;
    output->write(output->data, start, min(start + output->piece_items, output->count), stream);
    fclose(stream);
}

void write_in_parallel(FILE *stream, size_t count, size_t piece_items, item_writer *write,
                       const void *data)
{
    if (count <= piece_items) {
        write(data, 0, count, stream);
        return;
    }
    struct output output = {stream,
                            count,
                            piece_items,
                            write,
                            data,
                            .lock = PTHREAD_MUTEX_INITIALIZER,
                            .turn_passed = PTHREAD_COND_INITIALIZER};
    parallel_for((count - 1) / piece_items + 1, write_piece, &output);
    if (output.failure)
        errno = output.failure;
}
