libobjgrind_a_SOURCES += \
	%D%/annotate.c %D%/annotate.h \
	%D%/annotation.h \
	%D%/listing.c \
	%D%/quotes.c %D%/quotes.h \
	%D%/source_text.c %D%/source_text.h
bin_objgrind_SOURCES += analyzers/cli/annotate.c
system_tests += tests/system/annotate.sh
dist_doc_DATA += docs/annotate.md
