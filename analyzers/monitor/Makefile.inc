libobjgrind_a_SOURCES += \
	%D%/agent.c %D%/agent.h \
	%D%/charts.c \
	%D%/distribution.c %D%/distribution.h \
	%D%/evaluate.c \
	%D%/expression.c %D%/expression.h \
	%D%/host.c %D%/host.h \
	%D%/hub.c %D%/hub.h \
	%D%/journal.c %D%/journal.h \
	%D%/message.c %D%/message.h \
	%D%/monitor_report.c %D%/monitor_report.h \
	%D%/network.c %D%/network.h \
	%D%/observer.c %D%/observer.h \
	%D%/presenter.c %D%/presenter.h \
	%D%/recorded.c %D%/recorded.h \
	%D%/results.c %D%/results.h \
	%D%/series_tables.c \
	%D%/server.c %D%/server.h \
	%D%/setup.c %D%/setup.h \
	%D%/uplink.c %D%/uplink.h \
	%D%/verdict.c %D%/verdict.h \
	%D%/watch.c %D%/watch.h
bin_objgrind_SOURCES += analyzers/cli/monitor.c \
	analyzers/cli/simulated_agent.c analyzers/cli/simulated_agent.h
dist_examples_DATA += docs/examples/pipeline.c docs/examples/pipeline.rules
unit_sources += tests/unit/monitor.c
system_tests += tests/system/monitor.sh
EXTRA_DIST += tests/fixtures/version1.frames
dist_doc_DATA += docs/monitor.md docs/monitor-protocol.md
