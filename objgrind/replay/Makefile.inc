libobjgrind_a_SOURCES += \
	%D%/recording.c %D%/recording.h \
	%D%/replay.c %D%/replay.h \
	%D%/stage.c %D%/stage.h
bin_objgrind_SOURCES += \
	analyzers/cli/replay.c \
	analyzers/cli/trace_operand.c analyzers/cli/trace_operand.h
