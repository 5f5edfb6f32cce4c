# Loaded into users' programs, so it has neither sanitizers nor any library but libc.
pkglibexec_PROGRAMS += libexec/objgrind/objgrind-apply.so
libexec_objgrind_objgrind_apply_so_SHORTNAME = preload
libexec_objgrind_objgrind_apply_so_SOURCES = \
	%D%/contexts.c %D%/contexts.h \
	%D%/heap.c %D%/heap.h \
	%D%/malloc.c \
	%D%/mmap.c \
	%D%/modules.c %D%/modules.h \
	%D%/new.c \
	%D%/process.c %D%/process.h \
	%D%/regions.c %D%/regions.h \
	%D%/slabs.c %D%/slabs.h \
	%D%/table.h \
	objgrind/base/unwinder.c
libexec_objgrind_objgrind_apply_so_CFLAGS = -std=gnu11 $(WARNING_CFLAGS)
libexec_objgrind_objgrind_apply_so_LDADD =
libexec_objgrind_objgrind_apply_so_LINK = $(CC) -o $@ -shared -pthread -static-libgcc \
	-Wl,-z,now,-z,defs,-z,relro
preload_flags = -O2 -g -fPIC -fvisibility=hidden -fexceptions
%D%/preload-%.o: override CFLAGS = $(preload_flags)
objgrind/base/preload-%.o: override CFLAGS = $(preload_flags)
