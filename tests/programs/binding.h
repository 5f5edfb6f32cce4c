/* The kernel's own account of an address, for programs that run under a plan. */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Prints "NAME POLICY ... N0=PAGES ...", from the line for the mapping that holds the address. */
__attribute__((noinline)) static void print_binding(const char *name, const void *address)
{
    __asm__("" : : "r"(address) : "memory"); /* What was stored there stays stored */
    FILE *maps = fopen("/proc/self/numa_maps", "r");
    char line[4096], found[4096] = " unknown\n", *rest;
    while (maps && fgets(line, sizeof(line), maps) && strtoul(line, &rest, 16) <= (size_t)address)
        snprintf(found, sizeof(found), "%s", rest);
    if (maps)
        fclose(maps);
    printf("%s%s", name, found);
}
