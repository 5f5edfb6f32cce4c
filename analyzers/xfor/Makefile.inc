libobjgrind_a_SOURCES += \
	%D%/affine.c \
	%D%/expression.c %D%/expression.h \
	%D%/guards.c %D%/guards.h \
	%D%/header.c \
	%D%/nest.c %D%/nest.h \
	%D%/order.c %D%/order.h \
	%D%/output.c %D%/output.h \
	%D%/parse.h \
	%D%/plan.c %D%/plan.h \
	%D%/pragma.c %D%/pragma.h \
	%D%/schedule.c %D%/schedule.h \
	%D%/source.c %D%/source.h \
	%D%/statement.c \
	%D%/translate.c %D%/translate.h \
	%D%/variables.c \
	%D%/verify.c %D%/verify.h \
	%D%/watchdog.c %D%/watchdog.h \
	%D%/writer.c %D%/writer.h
bin_objgrind_SOURCES += analyzers/cli/xfor.c
system_tests += tests/system/xfor.sh
dist_doc_DATA += docs/xfor.md

xforexamplesdir = $(docdir)/examples/xfor
dist_xforexamples_DATA = \
	docs/examples/xfor/3mm.c \
	docs/examples/xfor/example.h \
	docs/examples/xfor/gauss.c \
	docs/examples/xfor/mvt.c \
	docs/examples/xfor/syr2k.c
