#include "objgrind/tool/launch.h"

#include "objgrind/stream/link.h"

static XArray *new_list(void)
{
    return VG_(newXA)(VG_(malloc), "objgrind.launch", VG_(free), sizeof(const HChar *));
}

static void append(XArray *list, const HChar *text)
{
    VG_(addToXA)(list, &text);
}

static UWord finish_list(XArray *list)
{
    append(list, NULL);
    return (UWord)VG_(indexXA)(list, 0);
}

static UWord engine_arguments(const HChar *const *options)
{
    XArray *list = new_list();
    append(list, "objgrind");
    append(list, "engine");
    for (; *options; options++)
        append(list, *options);
    append(list, "--");
    append(list, VG_(args_the_exename));
    for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_client)); i++)
        append(list, *(const HChar **)VG_(indexXA)(VG_(args_for_client), i));
    return finish_list(list);
}

/* What is preloaded is meant for the program. */
static UWord engine_environment(void)
{
    static const HChar preload[] = "LD_PRELOAD=";
    XArray *list = new_list();
    /* Huge pages for its heap. glibc also reads any such variable of the user's. */
    append(list, "GLIBC_TUNABLES=glibc.malloc.hugetlb=1");
    for (HChar **variable = VG_(client_envp); *variable; variable++) {
        if (VG_(strncmp)(*variable, preload, sizeof(preload) - 1) != 0)
            append(list, *variable);
    }
    return finish_list(list);
}

static void become_engine(Int socket, Int ring, const HChar *const *options)
{
    /* Out of the way first, in case one stands where the other belongs. */
    socket = raw_syscall(__NR_fcntl, socket, VKI_F_DUPFD, LINK_RING_FD + 1, 0);
    ring = raw_syscall(__NR_fcntl, ring, VKI_F_DUPFD, LINK_RING_FD + 1, 0);
    VG_(dup2)(socket, LINK_SOCKET_FD);
    VG_(dup2)(ring, LINK_RING_FD);
    /* A signal to the program's group, such as Ctrl-C, must leave the engine to write files. */
    raw_syscall(__NR_setpgid, 0, 0, 0, 0);

    HChar path[VKI_PATH_MAX + 32];
    VG_(snprintf)(path, sizeof(path), "%s/objgrind-engine", VG_(libdir));
    raw_syscall(__NR_execve, (UWord)path, engine_arguments(options), engine_environment(), 0);
    VG_(fmsg)("objgrind: cannot start %s\n", path);
}

void launch_engine(Int socket, Int ring, const HChar *const *options)
{
    /* A grandchild is invisible to the program's wait(), and this child ends without SIGCHLD. */
    Word child = raw_syscall(__NR_clone, 0, 0, 0, 0);
    if (child == 0) {
        if (raw_syscall(__NR_fork, 0, 0, 0, 0) == 0)
            become_engine(socket, ring, options);
        raw_syscall(__NR_exit_group, 0, 0, 0, 0);
    }
    if (child > 0)
        VG_(waitpid)(child, NULL, __VKI_WALL);
    VG_(close)(socket);
    VG_(close)(ring);
}
