libobjgrind_a_SOURCES += \
	%D%/agreement.c %D%/agreement.h \
	%D%/report.c %D%/report.h \
	%D%/statistics.c %D%/statistics.h
bin_objgrind_SOURCES += analyzers/cli/validate.c
unit_sources += tests/unit/validate.c
