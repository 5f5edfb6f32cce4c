libobjgrind_a_SOURCES += %D%/interchange.c %D%/interchange.h
