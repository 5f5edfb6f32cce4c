libobjgrind_a_SOURCES += \
	%D%/clustering.c \
	%D%/colouring.c \
	%D%/hot_paths.c %D%/hot_paths.h \
	%D%/order.c %D%/order.h \
	%D%/packing.c \
	%D%/placing.h \
	%D%/report.c \
	%D%/script.c \
	%D%/units.c %D%/units.h
bin_objgrind_SOURCES += analyzers/cli/order.c
unit_sources += tests/unit/order.c
system_tests += tests/system/order.sh
dist_doc_DATA += docs/order.md
