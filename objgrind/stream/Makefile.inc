libobjgrind_a_SOURCES += \
	%D%/link.h \
	%D%/receiver.c %D%/receiver.h \
	%D%/records.h \
	%D%/trace_codec.c %D%/trace_codec.h %D%/trace_format.h %D%/trace_records.c \
	%D%/trace_strides.c \
	%D%/trace_reader.c %D%/trace_reader.h \
	%D%/trace_writer.c %D%/trace_writer.h \
	%D%/usage.h
