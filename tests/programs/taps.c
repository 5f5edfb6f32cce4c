/* Uses taps in the way that its first argument names. It is also compiled as C++. */
#include <objgrind_tap.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static objgrind_tap in, out;
static objgrind_queue queue;
static long count;

static void *pass_items(void *unused)
{
    for (long i = 0; i < count; i++) {
        objgrind_tap_value(in, i);
        objgrind_tap_value(out, i);
    }
    return unused;
}

/* The lock orders the taps, so the length goes from 1 to 0 and back. */
static void *use_queue(void *unused)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    for (long i = 0; i < count; i++) {
        pthread_mutex_lock(&lock);
        objgrind_queue_push(queue);
        objgrind_queue_pop(queue);
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

static void run_threads(void *(*work)(void *))
{
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

/* Taps, waits until the file `go` exists, and taps again. */
static void pause_between(void)
{
    pass_items(NULL);
    while (access("go", F_OK) != 0)
        usleep(2000);
    pass_items(NULL);
    fclose(fopen("finished", "w"));
}

/* The child has both taps, and its parent has one. */
static void split_unevenly(void)
{
    if (fork() == 0) {
        pass_items(NULL);
        _exit(0);
    }
    wait(NULL);
    objgrind_tap_event(in);
    objgrind_tap_event(in);
}

static void carry_items(int sends, int uses_stamps)
{
    for (long i = 0; i < count; i++) {
        long long stamp;
        if (sends) {
            objgrind_tap_event(in);
            printf("%lld\n", (long long)objgrind_clock_stamp());
        } else if (scanf("%lld", &stamp) == 1) {
            objgrind_clock_receive(uses_stamps ? stamp : 0);
            objgrind_tap_event(out);
        }
    }
}

static void tap_steadily(void)
{
    for (long i = 0; i < count; i++) {
        objgrind_tap_value(in, i * i);
        usleep(200);
    }
}

int main(int argc, char **argv)
{
    const char *mode = argv[1];
    count = argc > 2 ? atol(argv[2]) : 1000;
    in = objgrind_tap_open("In");
    out = objgrind_tap_open("Out");
    queue = objgrind_queue_open("Q");
    if (!strcmp(mode, "pairs") || !strcmp(mode, "crash"))
        pass_items(NULL);
    if (!strcmp(mode, "crash"))
        raise(SIGKILL);
    if (!strcmp(mode, "threads"))
        run_threads(use_queue);
    if (!strcmp(mode, "pause"))
        pause_between();
    if (!strcmp(mode, "uneven"))
        split_unevenly();
    if (!strcmp(mode, "steady"))
        tap_steadily();
    if (!strcmp(mode, "send") || !strncmp(mode, "receive", 7))
        carry_items(!strcmp(mode, "send"), !strcmp(mode, "receive"));
    return 0;
}
