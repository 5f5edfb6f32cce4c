#!/bin/bash
# Which memory is which object: allocators, libraries and client requests.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# recorded MARK COLUMN: of the object allocated on that line of lifetimes.c, from ./tables.json.
recorded() {
    jq --argjson line "$(line_of lifetimes.c "$1")" \
        ".objects[] | select(.kind == \"heap\" and .line == \$line) | $2" tables.json
}

test_sizes_peaks_and_lifetimes() {
    compile lifetimes.c
    profile -- ./lifetimes
    tables profile
    assert_equal "$(object_at lifetimes.c '/* together' bytes blocks)" "10000 10"
    assert_equal "$(object_at lifetimes.c '/* one at a time' bytes blocks)" "300 50"
    assert_equal "$(recorded '/* one at a time' .total_bytes)" 15000
    assert_equal "$(object_at lifetimes.c '/* growing' bytes)" 409600
    assert_between "$(recorded '/* together' '.died - .born')" 2000000 2010000
    assert_between $(($(recorded '/* growing' .born) - $(recorded '/* one at a time' .died))) \
        2000000 2001000

    assert_equal "$(object_at lifetimes.c '/* untouched' bytes blocks Dr Dw)" "1120000 20000 0 0"
    assert_near "$(values '.objects[] | select(.kind == "allocator")' D1mw)" 20000 30
}

test_an_array_that_realloc_remaps_stays_one_object() {
    compile remapped.c
    profile -- ./remapped
    assert_equal "$(object_named samples bytes blocks Dr)" "1920000 3 50000"
}

test_a_mapping_that_moves_is_not_in_both_places_at_once() {
    compile moved_mapping.c
    profile -- ./moved_mapping
    assert_equal "$(object_at moved_mapping.c moved bytes Dr)" "$((4 << 20)) $(((6 << 20) / 64))"
}

test_the_heap_is_laid_out_as_natively_even_past_8_mb() {
    compile layout.c
    assert_equal "$(./layout)" "24000 neighbours, 0 gaps, small blocks 32 apart"
    assert_equal "$(objgrind run -q "${CACHES[@]}" -- ./layout)" "$(./layout)"
}

# assert_allocations_seen FLAGS...
assert_allocations_seen() {
    compile allocations.cc "$@"
    profile -- ./allocations
    local form
    for form in malloc calloc aligned_alloc memalign new nothrow align_val_t posix_memalign; do
        assert_equal "$(object_at allocations.cc "form $form" kind bytes blocks Dr)" \
            "heap 6400 1 100" "$form"
    done
    assert_json report.json 'any(.objects[]; .kind == "allocator" and .events.Dw > 0)'
}

# assert_seen_in LIBRARY: its own code must have done the allocating.
assert_seen_in() {
    [[ $(gcc -print-file-name="$1") == /* ]] || skip "$1 is not installed"
    assert_allocations_seen -Wl,--no-as-needed "-l:$1"
    assert_contains profile "${1%%.*}"
}

test_glibc() {
    assert_allocations_seen
}

test_static_glibc() {
    assert_allocations_seen -static
}

test_jemalloc() {
    assert_seen_in libjemalloc.so.2
}

test_tcmalloc() {
    assert_seen_in libtcmalloc_minimal.so.4
}

test_mimalloc() {
    assert_seen_in libmimalloc.so.2
}

test_a_program_s_own_functions_are_not_an_allocator_s() {
    compile lookalikes.c
    profile -- ./lookalikes
    assert_equal "$(object_named window bytes Dr)" "6400 100"
    assert_equal "$(object_named grid bytes Dr)" "12800 200"
    assert_equal "$(object_named slots bytes Dr)" "19200 300"
}

test_a_block_is_seen_whatever_signals_interrupt_its_allocation() {
    compile interrupted.c
    profile -- ./interrupted
    assert_equal "$(object_named once kind Dr)" "heap 100"
    assert_equal "$(object_named twice kind Dr)" "heap 200"
}

test_libraries_that_take_turns_at_one_address_stay_apart() {
    for name in red blue; do
        compile plugin.c -shared -fPIC -DTABLE=$name
        mv plugin $name.so
    done
    compile plugin_host.c
    profile -- ./plugin_host ./red.so ./blue.so ./red.so
    assert_equal "$(object_named red kind bytes Dr)" "static 6400 200"
    assert_equal "$(object_named blue kind bytes Dr)" "static 6400 100"
}

test_thread_local_variables_of_libraries_that_are_opened_later() {
    compile plugin.c -shared -fPIC -DTABLE=red -DSTORAGE=__thread -o red.so
    compile plugin.c -shared -fPIC -DTABLE=blue -DSTORAGE='static _Alignas(256) __thread' -o blue.so \
        -mtls-dialect=gnu2
    compile plugin_host.c
    profile -- ./plugin_host ./red.so ./blue.so ./red.so
    assert_equal "$(object_named red kind bytes blocks Dr)" "tls 6400 2 200"
    assert_equal "$(object_named blue kind bytes blocks Dr)" "tls 6400 1 100"
}

test_named_ranges_and_pools_take_their_accesses_while_they_last() {
    compile pools.c
    profile -- ./pools
    assert_equal "$(object_named 'halo cells' bytes Dr)" "6400 100"
    assert_equal "$(object_at pools.c 'like malloc' kind bytes Dr)" "heap 6400 200"
    assert_equal "$(object_at pools.c 'from a pool' kind bytes Dr)" "heap 6400 300"
    assert_equal "$(object_named particles bytes blocks Dr)" "12800 2 400"
    assert_equal "$(object_at pools.c 'from its successor' Dr)" 500
    assert_equal "$(object_at pools.c 'the arena' Dr)" 4000
}

test_ending_or_trimming_a_pool_leaves_the_many_others_alone() {
    compile many_pools.c
    profile -- ./many_pools
    assert_equal "$(object_named cells blocks Dr)" "60000 30000"
    assert_equal "$(object_named arena Dr)" 90000
}

run_tests "$@"
