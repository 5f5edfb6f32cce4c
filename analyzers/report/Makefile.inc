libobjgrind_a_SOURCES += \
	%D%/cell.c %D%/cell.h \
	%D%/csv.c \
	%D%/document.c %D%/document.h \
	%D%/grid.c \
	%D%/html.c \
	%D%/json.c \
	%D%/markdown.c \
	%D%/render.h \
	%D%/text.c
bin_objgrind_SOURCES += analyzers/cli/common.c analyzers/cli/common.h analyzers/cli/options.c
unit_sources += tests/unit/document.c
