libobjgrind_a_SOURCES += \
	%D%/binary.c %D%/binary.h \
	%D%/copies.h \
	%D%/cycles.c %D%/cycles.h \
	%D%/debug_info.h \
	%D%/decode.c \
	%D%/dwarf_image.c %D%/dwarf_image.h \
	%D%/entries.c \
	%D%/flow.c %D%/flow.h \
	%D%/internal.h \
	%D%/lines.c \
	%D%/locals.c \
	%D%/loops.c \
	%D%/names.c \
	%D%/nesting.c \
	%D%/prologue.c %D%/prologue.h \
	%D%/scopes.c \
	%D%/source.c %D%/source.h \
	%D%/statements.c \
	%D%/stubs.c \
	%D%/symbols.c \
	%D%/type.c %D%/type.h \
	%D%/type_entries.h \
	%D%/units.c \
	%D%/unwind.c \
	%D%/variables.c
system_tests += tests/system/builds.sh tests/system/locals.sh tests/system/loops.sh
dist_doc_DATA += docs/loops.md
