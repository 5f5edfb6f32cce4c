libobjgrind_a_SOURCES += \
	%D%/callgrind.h \
	%D%/code.c \
	%D%/data.c \
	%D%/writer.c %D%/writer.h
unit_sources += tests/unit/callgrind.c
system_tests += tests/system/callgrind.sh
dist_doc_DATA += docs/kcachegrind.md docs/kcachegrind.png
