libobjgrind_a_SOURCES += \
	%D%/link.h \
	%D%/receiver.c %D%/receiver.h \
	%D%/records.h \
	%D%/usage.h
