libobjgrind_a_SOURCES += \
	%D%/branch_and_cut.c %D%/branch_and_cut.h \
	%D%/exact.c %D%/exact.h \
	%D%/exchange_search.c %D%/exchange_search.h \
	%D%/flexmalloc.c \
	%D%/greedy.c %D%/greedy.h \
	%D%/knapsack.c %D%/knapsack.h \
	%D%/linear_program.c %D%/linear_program.h \
	%D%/memories.c %D%/memories.h \
	%D%/migration.c %D%/migration.h \
	%D%/module_file.c %D%/module_file.h \
	%D%/moves.c %D%/moves.h \
	%D%/nested_bound.c %D%/nested_bound.h \
	%D%/occupancy.c %D%/occupancy.h \
	%D%/packing.c %D%/packing.h \
	%D%/parts.c %D%/parts.h \
	%D%/place.c %D%/place.h \
	%D%/placement_report.c %D%/placement_report.h \
	%D%/plan.h %D%/plan_read.c %D%/plan_write.c \
	%D%/problem.c %D%/problem.h \
	%D%/relaxation.c %D%/relaxation.h \
	%D%/rerun.c %D%/rerun.h \
	%D%/rounding.c %D%/rounding.h \
	%D%/shift_plan.c %D%/shift_plan.h \
	%D%/shortfall.c %D%/shortfall.h \
	%D%/sweep.c %D%/sweep.h \
	%D%/topology.c %D%/topology.h \
	%D%/workload.c %D%/workload.h %D%/workload_csv.c %D%/workload_profile.c \
	%D%/workload_traffic.c \
	%D%/xml.c %D%/xml.h
bin_objgrind_SOURCES += analyzers/cli/place.c
dist_pkgdata_DATA = %D%/memories.xsd
unit_sources += tests/unit/migration.c tests/unit/placement.c tests/unit/plan.c
system_tests += tests/system/place.sh tests/system/place_traffic.sh
EXTRA_DIST += tests/fixtures/two-tiers.hwloc.xml tests/fixtures/version1.plan
tests/unit/plan.o: CPPFLAGS += -DSOURCE_DIR='"$(abs_top_srcdir)"'
dist_doc_DATA += docs/placement.md
