libobjgrind_a_SOURCES += \
	%D%/cache.c %D%/cache.h \
	%D%/geometry.c %D%/geometry.h \
	%D%/hierarchy.c %D%/hierarchy.h \
	%D%/line_table.c %D%/line_table.h \
	%D%/renumber.c %D%/renumber.h \
	%D%/shadow.c %D%/shadow.h
unit_sources += tests/unit/sim.c
