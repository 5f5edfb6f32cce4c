#include "objgrind/tool/sender.h"

#include <immintrin.h>

#include "objgrind/base/streaming.h"
#include "objgrind/tool/launch.h"
#include "objgrind/tool/turns.h"

enum {
    SOCK_SEQPACKET = 5,
    SOCK_CLOEXEC = 02000000,
    MFD_CLOEXEC = 1,
    /* Translating them takes milliseconds, in which the engine can read about their code. */
    CHUNK_SEGMENTS = 256,
};

struct link {
    Int socket; /* Negative once the engine has gone */
    struct chunk_buffer *ring;
    unsigned sent, announced, freed;        /* Chunks */
    unsigned words, record_words, segments; /* In the chunk being filled */
    unsigned last_position;                 /* Of its latest record */
};

_Alignas(64) uint64_t sender_stage[SENDER_STAGE_WORDS + SENDER_SLACK_WORDS];
uint64_t *sender_cursor;
static struct link link, child_link;
static Bool has_avx;

static struct chunk_buffer *current_chunk(void)
{
    return &link.ring[link.sent % RING_CHUNKS];
}

static void begin_chunk(void)
{
    sender_cursor = sender_stage;
    link.words = link.record_words = link.segments = link.last_position = 0;
}

/* How many words the chunk has so far. */
static unsigned position(void)
{
    return link.words + (sender_cursor - sender_stage);
}

__attribute__((target("avx"))) static void copy_with_avx(uint64_t *to, size_t words)
{
    for (size_t word = 0; word < words; word += LINE_WORDS) {
        const __m256i *line = (const __m256i *)(sender_stage + word);
        _mm256_stream_si256((__m256i *)(to + word), line[0]);
        _mm256_stream_si256((__m256i *)(to + word) + 1, line[1]);
    }
}

/* Copies whole lines, as many as hold these words. */
static void copy_stage(size_t words)
{
    uint64_t *to = current_chunk()->words + link.words;
    if (has_avx) {
        copy_with_avx(to, words);
        return;
    }
    for (size_t word = 0; word < words; word += LINE_WORDS)
        stream_line(to + word, sender_stage + word);
}

static Word must(Word result, const HChar *what)
{
    if (result < 0) {
        VG_(fmsg)("objgrind: cannot create %s (error %ld)\n", what, -result);
        VG_(exit)(2);
    }
    return result;
}

/* Makes our end of a new link, and gives the engine's socket and ring descriptors. */
static struct link open_link(Int engine_ends[2])
{
    Int sockets[2] = {-1, -1};
    must(
        raw_syscall(__NR_socketpair, VKI_AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, (UWord)sockets),
        "a socket");
    Int file =
        must(raw_syscall(__NR_memfd_create, (UWord) "objgrind", MFD_CLOEXEC, 0, 0), "a ring");
    must(raw_syscall(__NR_ftruncate, file, RING_BYTES, 0, 0), "a ring");
    SysRes ring = VG_(am_shared_mmap_file_float_valgrind)(RING_BYTES,
                                                          VKI_PROT_READ | VKI_PROT_WRITE, file, 0);
    must(sr_isError(ring) ? -(Word)sr_Err(ring) : 0, "a ring");
    engine_ends[0] = sockets[1];
    engine_ends[1] = file;
    return (struct link){.socket = VG_(safe_fd)(sockets[0]), .ring = (void *)sr_Res(ring)};
}

static void close_link(const struct link *closing)
{
    if (closing->socket >= 0)
        VG_(close)(closing->socket);
    VG_(am_munmap_valgrind)((Addr)closing->ring, RING_BYTES);
}

/* The program runs on to its end, as its own output may matter more than its profile. */
static void lose_engine(void)
{
    VG_(fmsg)("objgrind: the engine has died, so no profile will be written\n");
    VG_(close)(link.socket);
    link.socket = -1;
}

static void send_message(enum message_kind kind, uint64_t value, const Int *descriptors)
{
    if (link.socket < 0)
        return;
    struct message message = {.kind = kind, .value = value};
    if (kind == MESSAGE_HELLO)
        message.pid = VG_(getpid)();
    struct vki_iovec data = {&message, sizeof(message)};
    struct vki_msghdr header = {.msg_iov = &data, .msg_iovlen = 1};
    struct {
        struct vki_cmsghdr header;
        Int descriptors[2];
    } control = {{sizeof(control), VKI_SOL_SOCKET, VKI_SCM_RIGHTS}, {0}};
    if (descriptors) {
        VG_(memcpy)(control.descriptors, descriptors, sizeof(control.descriptors));
        header.msg_control = &control;
        header.msg_controllen = sizeof(control);
    }
    Word result;
    do
        result = raw_syscall(__NR_sendmsg, link.socket, (UWord)&header, VKI_MSG_NOSIGNAL, 0);
    while (result == -VKI_EINTR);
    if (result < 0)
        lose_engine();
}

/* The next reply, or NULL if there will be none. */
static struct message_with_text *receive(void)
{
    static struct message_with_text reply;
    if (link.socket < 0)
        return NULL;
    Word length;
    do
        length = raw_syscall(__NR_read, link.socket, (UWord)&reply, sizeof(reply) - 1, 0);
    while (length == -VKI_EINTR);
    if (length < (Word)sizeof(reply.message)) {
        lose_engine();
        return NULL;
    }
    reply.text[length - sizeof(reply.message)] = '\0';
    link.freed += reply.message.kind == MESSAGE_CHUNKS_FREE ? RING_GROUP : 0;
    return &reply;
}

/* Logs the answer to the request just sent, and says whether it is DONE. */
static Bool await_answer(void)
{
    struct message_with_text *reply;
    do
        reply = receive();
    while (reply && reply->message.kind == MESSAGE_CHUNKS_FREE);
    if (!reply)
        return False;
    if (reply->message.kind == MESSAGE_FAILED) {
        VG_(fmsg)("objgrind: %s\n", reply->text);
        return False;
    }
    if (VG_(clo_verbosity) > 0 && reply->text[0])
        VG_(umsg)("%s", reply->text);
    return True;
}

static void announce(void)
{
    if (link.sent != link.announced)
        send_message(MESSAGE_CHUNK, link.sent - link.announced, NULL);
    link.announced = link.sent;
}

static void send_chunk(void)
{
    copy_stage(sender_cursor - sender_stage);
    _mm_sfence();
    current_chunk()->word_count = position();
    current_chunk()->record_words = link.record_words;
    if (++link.sent % RING_GROUP == 0)
        announce();
    while (link.sent - link.freed >= RING_CHUNKS && receive()) {
    }
    begin_chunk();
    turns_note_chunk();
}

uint64_t *sender_words_since_record(void)
{
    return sender_stage + (max(link.last_position, link.words) - link.words);
}

void sender_flush(void)
{
    if (position() + ARRAY_SIZE(sender_stage) > CHUNK_MAX_WORDS) {
        send_chunk();
        return;
    }
    size_t staged = sender_cursor - sender_stage;
    size_t left = staged % LINE_WORDS + (turns_are_taken() ? SENDER_KEPT_WORDS : 0);
    copy_stage(staged - left);
    link.words += staged - left;
    __builtin_prefetch(current_chunk()->words + link.words + 2 * SENDER_STAGE_WORDS);
    for (size_t word = 0; word < left; word += LINE_WORDS)
        __builtin_memcpy(sender_stage + word, sender_stage + staged - left + word,
                         LINE_WORDS * sizeof(*sender_stage));
    sender_cursor = sender_stage + left;
}

void sender_record(enum record_kind kind, const void *fixed, SizeT bytes, const HChar *text)
{
    SizeT length = text ? min(VG_(strlen)(text), STREAM_MAX_TEXT - 1) : 0;
    SizeT words = bytes / sizeof(uint64_t) + (text ? length / sizeof(uint64_t) + 1 : 0);
    if (kind == RECORD_SEGMENT && ++link.segments > CHUNK_SEGMENTS) {
        send_chunk();
        announce();
    }
    if (link.record_words + 1 + words > CHUNK_MAX_RECORD_WORDS)
        send_chunk();
    if (sender_cursor >= SENDER_LIMIT)
        sender_flush();
    struct record *record = (struct record *)(current_chunk()->records + link.record_words);
    *record = (struct record){kind, words, position()};
    for (SizeT i = 0; i < bytes / sizeof(uint64_t); i++)
        record->payload[i] = ((const uint64_t *)fixed)[i];
    if (text) {
        record->payload[words - 1] = 0;
        VG_(memcpy)((HChar *)record->payload + bytes, text, length);
    }
    link.record_words += 1 + words;
    link.last_position = record->position;
}

Bool sender_request(enum message_kind kind)
{
    send_chunk();
    announce();
    send_message(kind, 0, NULL);
    return await_answer();
}

static void greet(void)
{
    begin_chunk();
    send_message(MESSAGE_HELLO, STREAM_VERSION, NULL);
}

/* The engine forks too, since the child needs all that has been described so far. */
static void before_fork(ThreadId tid)
{
    Int engine_ends[2];
    send_chunk();
    announce();
    child_link = open_link(engine_ends);
    send_message(MESSAGE_FORK, 0, engine_ends);
    VG_(close)(engine_ends[0]);
    VG_(close)(engine_ends[1]);
}

static void in_parent(ThreadId tid)
{
    close_link(&child_link);
}

static void in_child(ThreadId tid)
{
    close_link(&link);
    link = child_link;
    greet();
    await_answer();
}

void sender_start(const HChar *const *options)
{
    Int engine_ends[2];
    has_avx = host_has(VEX_HWCAPS_AMD64_AVX);
    link = open_link(engine_ends);
    launch_engine(engine_ends[0], engine_ends[1], options);
    greet();
    VG_(atfork)(before_fork, in_parent, in_child);
}

void sender_await_engine(void)
{
    if (!await_answer())
        VG_(exit)(2);
}
