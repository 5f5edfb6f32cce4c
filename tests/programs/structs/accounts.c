/* Three busy fields lie in three lines. -DREORDERED joins them; -DPOINTER moves the rest away. */
#include <stdio.h>
#include <stdlib.h>

#include "common.h"

enum { ACCOUNTS = 8000 * SCALE, PAYMENTS = 300000 * SCALE };

#if defined REORDERED
struct account { long balance, limit, count; char name[56], street[56], city[56]; };
#elif defined POINTER
struct account { struct cold { char name[56], street[56], city[56]; } *cold; long balance, limit, count; };
#else
struct account { long balance; char name[56]; long limit; char street[56]; long count; char city[56]; };
#endif

static _Alignas(64) struct account accounts[ACCOUNTS];

__attribute__((noipa)) static void pay(volatile struct account *account, long amount)
{
    account->balance += amount - account->limit;
    account->count++;
}

int main(void)
{
    for (int i = 0; i < ACCOUNTS; i++) {
#ifdef POINTER
        accounts[i].cold = malloc(sizeof(struct cold));
        accounts[i].cold->name[0] = 'a';
#else
        accounts[i].name[0] = 'a';
#endif
    }
    for (int i = 0; i < PAYMENTS; i++)
        pay(&accounts[next_random() % ACCOUNTS], i);
    printf("%ld\n", accounts[0].count);
    return 0;
}
