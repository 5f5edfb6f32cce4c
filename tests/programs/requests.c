/* Requests that each read fresh lines of a table: 100 of them, but 300 for request 7. */
#include <objgrind_tap.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    REQUESTS = 10,
    LINES = 20000
};

static volatile char table[4096][64], early[LINES][64], late[LINES][64];

static void sweep(volatile char (*lines)[64], int count)
{
    for (int line = 0; line < count; line++)
        (void)lines[line][0];
}

/* With an argument, the replies come from another process. */
int main(int argc, char **argv)
{
    (void)argv;
    objgrind_tap request = objgrind_tap_open("Request"), reply = objgrind_tap_open("Reply");
    pid_t child = argc > 1 ? fork() : -1;
    for (int round = 0; round < 10; round++)
        sweep(early, LINES);
    for (int i = 0; i < REQUESTS; i++) {
        if (child != 0)
            objgrind_tap_event(request);
        sweep(table + 400 * i, i == 7 ? 300 : 100);
        if (child <= 0)
            objgrind_tap_event(reply);
    }
    for (int round = 0; round < 10; round++)
        sweep(late, LINES);
    wait(NULL);
    return 0;
}
