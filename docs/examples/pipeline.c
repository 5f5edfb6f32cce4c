/*
 * A pipeline of four stages in two processes, with taps:
 *
 *     read -> parse ==pipe==> solve -> write
 *
 *     cc -O2 -pthread pipeline.c -o pipeline -lobjgrind-tap
 *     objgrind monitor --rules=pipeline.rules -- ./pipeline [SLOW_STAGE [ITEMS]]
 *
 * SPDX-License-Identifier: 0BSD
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <fcntl.h>
#include <objgrind_tap.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STAGES = 4
};

struct item {
    int number;
    char payload[252];
};

struct channel {
    int ends[2];
    objgrind_queue taps;
};

struct stage {
    const char *name;
    struct channel *input, *output;
    unsigned microseconds; /* For each item */
};

static int item_count;

static void open_channel(struct channel *channel, const char *name)
{
    if (pipe(channel->ends) != 0) {
        perror("pipe");
        exit(1);
    }
    fcntl(channel->ends[0], F_SETPIPE_SZ, 16 * sizeof(struct item));
    channel->taps = objgrind_queue_open(name);
}

static void receive(struct channel *channel, struct item *item)
{
    if (read(channel->ends[0], item, sizeof(*item)) != sizeof(*item))
        exit(1);
    objgrind_queue_pop(channel->taps);
}

static void deliver(struct channel *channel, const struct item *item)
{
    objgrind_queue_push(channel->taps);
    if (write(channel->ends[1], item, sizeof(*item)) != sizeof(*item))
        exit(1);
}

static objgrind_tap open_edge(const struct stage *stage, const char *edge)
{
    char name[64];
    snprintf(name, sizeof(name), "%s.%s", stage->name, edge);
    return objgrind_tap_open(name);
}

static void *run_stage(void *argument)
{
    const struct stage *stage = argument;
    objgrind_block block = objgrind_block_open(stage->name);
    objgrind_tap input = open_edge(stage, "Input"), output = open_edge(stage, "Output");
    for (int i = 0; i < item_count; i++) {
        struct item item = {.number = i};
        if (stage->input) {
            objgrind_block_state(block, OBJGRIND_STARVED);
            receive(stage->input, &item);
        }
        objgrind_block_state(block, OBJGRIND_WORKING);
        objgrind_tap_event(input);
        usleep(stage->microseconds); /* Stands for the stage's work */
        objgrind_tap_event(output);
        if (stage->output) {
            objgrind_block_state(block, OBJGRIND_BLOCKED);
            deliver(stage->output, &item);
        }
    }
    return NULL;
}

static void run_pair(struct stage *stages)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, run_stage, &stages[i]);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
    const char *slow = argc > 1 ? argv[1] : "solve";
    item_count = argc > 2 ? atoi(argv[2]) : 2000;
    struct channel lines, problems, answers;
    open_channel(&lines, "lines");
    open_channel(&problems, "problems");
    open_channel(&answers, "answers");
    struct stage stages[STAGES] = {{"read", NULL, &lines, 100},
                                   {"parse", &lines, &problems, 100},
                                   {"solve", &problems, &answers, 100},
                                   {"write", &answers, NULL, 100}};
    for (int i = 0; i < STAGES; i++) {
        if (strcmp(stages[i].name, slow) == 0)
            stages[i].microseconds = 1500;
    }
    pid_t child = fork();
    if (child < 0)
        return 1;
    /* So that each process notices if the other dies. */
    close(problems.ends[child ? 0 : 1]);
    run_pair(child ? stages : stages + 2);
    return child && wait(NULL) != child;
}
