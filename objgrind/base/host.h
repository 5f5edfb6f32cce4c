/* The name of this machine. */
#pragma once

#include <limits.h>
#include <unistd.h>

/* Returned by value, so that `host_name().text` can stand in an argument list. */
struct host_name {
    char text[HOST_NAME_MAX + 1];
};

static inline struct host_name host_name(void)
{
    struct host_name name = {""};
    gethostname(name.text, HOST_NAME_MAX);
    return name;
}
