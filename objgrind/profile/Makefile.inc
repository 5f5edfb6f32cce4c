libobjgrind_a_SOURCES += \
	%D%/events.c %D%/events.h \
	%D%/profile.c %D%/profile.h \
	%D%/rollup.c %D%/rollup.h \
	%D%/schema.c %D%/schema.h
