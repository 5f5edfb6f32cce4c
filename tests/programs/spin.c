/* Sweeps 1000 lines, makes the file `ready`, and runs until that is removed or a minute is over. */
#include <fcntl.h>
#include <unistd.h>

#include "sweep.h"

static _Alignas(64) char cache[64000];

int main(void)
{
    SWEEP(cache, sizeof(cache), 1);
    alarm(60);
    close(creat("ready", 0600));
    while (access("ready", F_OK) == 0) {
    }
    return 0;
}
