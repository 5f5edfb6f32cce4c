libobjgrind_a_SOURCES += \
	%D%/padding.h %D%/rows.c %D%/shifts.c \
	%D%/suspects.c %D%/suspects.h
