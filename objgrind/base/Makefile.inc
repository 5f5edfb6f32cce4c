libobjgrind_a_SOURCES += \
	%D%/access_word.h \
	%D%/arena.c %D%/arena.h \
	%D%/attributes.h \
	%D%/child.c %D%/child.h \
	%D%/clock.h \
	%D%/cpu.h \
	%D%/error.c %D%/error.h \
	%D%/host.h \
	%D%/index_map.c %D%/index_map.h \
	%D%/line_reader.c %D%/line_reader.h \
	%D%/memory.c %D%/memory.h \
	%D%/output_file.c %D%/output_file.h \
	%D%/parallel.c %D%/parallel.h \
	%D%/parallel_output.c %D%/parallel_output.h \
	%D%/paths.c %D%/paths.h \
	%D%/printable.c %D%/printable.h \
	%D%/quantity.c %D%/quantity.h \
	%D%/spreadsheet.c %D%/spreadsheet.h %D%/spreadsheet_number.c \
	%D%/radix_sort.c %D%/radix_sort.h \
	%D%/range_set.c %D%/range_set.h \
	%D%/search.h \
	%D%/streaming.h \
	%D%/string_table.c %D%/string_table.h \
	%D%/text.h \
	%D%/vector.h \
	%D%/wide_vector.h \
	%D%/word_halves.h \
	%D%/x86.h
unit_sources += tests/unit/base.c
