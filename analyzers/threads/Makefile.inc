libobjgrind_a_SOURCES += \
	%D%/places.c \
	%D%/separation.c %D%/separation.h \
	%D%/sharing.c \
	%D%/smt.c \
	%D%/threads.c %D%/threads.h
bin_objgrind_SOURCES += analyzers/cli/threads.c
