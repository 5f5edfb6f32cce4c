libobjgrind_a_SOURCES += \
	%D%/address_space.c %D%/address_space.h \
	%D%/agenda.c %D%/agenda.h \
	%D%/allocation_contexts.c \
	%D%/allocation_sites.c %D%/allocation_sites.h \
	%D%/blocks.c %D%/branches.c %D%/branches.h \
	%D%/bursts.c %D%/bursts.h \
	%D%/archive.c %D%/archive.h \
	%D%/calls.c %D%/calls.h \
	%D%/catalogue.h \
	%D%/catalogue_blocks.c \
	%D%/catalogue_code.c \
	%D%/catalogue_objects.c \
	%D%/census.c %D%/census.h %D%/census_runs.c \
	%D%/charges.c %D%/charges.h %D%/charges_watches.c \
	%D%/chunk_pool.c %D%/chunk_pool.h \
	%D%/code.c %D%/code.h \
	%D%/collector.c %D%/collector.h \
	%D%/curves.c %D%/curves.h \
	%D%/calibration.c %D%/calibration.h \
	%D%/delay_options.c %D%/delay_options.h \
	%D%/delays.c %D%/delays.h \
	%D%/detail.c %D%/detail.h %D%/detail_export.c %D%/detail_fields.c %D%/detail_lines.c \
	%D%/engine.c %D%/engine.h \
	%D%/export.c %D%/export.h \
	%D%/flat_type.c %D%/flat_type.h \
	%D%/ledger.c %D%/ledger.h \
	%D%/ledger_calls.c %D%/ledger_frames.c %D%/ledger_frames.h \
	%D%/ledger_records.c \
	%D%/locals.c %D%/locals.h \
	%D%/lower_caches.c %D%/lower_caches.h \
	%D%/miss_sums.c %D%/miss_sums.h \
	%D%/modules.c %D%/modules.h \
	%D%/object_cache.c %D%/object_cache.h \
	%D%/object_map.c %D%/object_map.h \
	%D%/objects.c %D%/objects.h \
	%D%/options.c %D%/options.h \
	%D%/ordering.c %D%/ordering.h \
	%D%/outcome_costs.h \
	%D%/passages.c %D%/passages.h \
	%D%/paths.c %D%/paths.h \
	%D%/pipeline.c %D%/pipeline.h \
	%D%/plain_cache.c %D%/plain_cache.h \
	%D%/preparation.c %D%/preparation.h \
	%D%/relocation.c %D%/relocation.h \
	%D%/segment_store.h \
	%D%/simulation.c %D%/simulation.h \
	%D%/stalls.c %D%/stalls.h \
	%D%/late_tls.c %D%/late_tls.h \
	%D%/statics.c %D%/statics.h \
	%D%/stretch.h \
	%D%/tally.c %D%/tally.h \
	%D%/thread_locals.c %D%/thread_locals.h \
	%D%/thread_costs.c %D%/thread_costs.h \
	%D%/thread_places.c %D%/thread_sharing.c %D%/thread_use.c %D%/thread_use.h \
	%D%/windows.c %D%/windows.h \
	%D%/weave.c %D%/weave.h \
	%D%/weaver.c %D%/weaver.h \
	%D%/timeline.c %D%/timeline.h \
	%D%/topology.c %D%/topology.h \
	%D%/traffic.c %D%/traffic.h \
	%D%/values.c %D%/values.h \
	%D%/unique_names.c %D%/unique_names.h
bin_objgrind_SOURCES += \
	analyzers/cli/calibrate.c \
	analyzers/cli/engine.c \
	analyzers/cli/result_files.c analyzers/cli/result_files.h \
	analyzers/cli/thread_files.c analyzers/cli/thread_files.h \
	analyzers/cli/run.c \
	analyzers/cli/valgrind.c analyzers/cli/valgrind.h
unit_sources += tests/unit/ledger.c
