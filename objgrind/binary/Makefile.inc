dist_doc_DATA += docs/names.md
unit_sources += tests/unit/decode.c

libobjgrind_a_SOURCES += \
	%D%/allocation.c %D%/allocation.h \
	%D%/accesses.c %D%/accesses.h \
	%D%/binary.c %D%/binary.h \
	%D%/copies.h %D%/split_copies.c \
	%D%/cycles.c %D%/cycles.h \
	%D%/debug_info.h \
	%D%/decode.c \
	%D%/dwarf_image.c %D%/dwarf_image.h \
	%D%/entries.c \
	%D%/expression.c %D%/expression.h \
	%D%/flow.c %D%/flow.h \
	%D%/function_code.c %D%/function_code.h \
	%D%/holders.c %D%/holders.h \
	%D%/instructions.c %D%/instructions.h \
	%D%/internal.h \
	%D%/lines.c \
	%D%/link_symbols.c %D%/link_symbols.h \
	%D%/locals.c \
	%D%/locations.c %D%/locations.h \
	%D%/loops.c \
	%D%/names.c \
	%D%/nesting.c \
	%D%/operation.c %D%/operation.h \
	%D%/pointer_flow.c %D%/pointer_flow.h \
	%D%/parameters.c %D%/parameters.h \
	%D%/prologue.c %D%/prologue.h \
	%D%/quick_decode.c \
	%D%/scopes.c \
	%D%/source.c %D%/source.h \
	%D%/assignment.c %D%/assignment.h \
	%D%/loop_statements.c \
	%D%/stubs.c \
	%D%/symbolic.c %D%/symbolic.h \
	%D%/symbols.c \
	%D%/type.c %D%/type.h \
	%D%/type_entries.h \
	%D%/units.c \
	%D%/unwind.c \
	%D%/variables.c
dist_doc_DATA += docs/loops.md
system_tests += tests/system/builds.sh tests/system/locals.sh tests/system/loops.sh
