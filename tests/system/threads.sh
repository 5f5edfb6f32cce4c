#!/bin/bash
# Threads on cores of their own: sharing, ordering, SMT and advice.
# shellcheck source=tests/system/lib.sh
source "$(dirname "$0")/lib.sh"

CACHES+=("--topology=1,1,1")
export OMP_NUM_THREADS=4 OMP_SCHEDULE=static
unset OMP_WAIT_POLICY GOMP_SPINCOUNT

# threads [OPTIONS] -- PROGRAM...: as `profile`, and writes ./threads.json.
threads() {
    profile "$@"
    objgrind threads --format=json profile >threads.json
}

# assert_sharing WANTED PROGRAM...: WANTED is each object and kind that is reported.
assert_sharing() {
    threads -- "${@:2}"
    assert_equal "$(jq -r '[.sharing[] | .object, .kind] | join(" ")' threads.json)" "$1" "${*:2}"
}

total() {
    jq ".totals | $1" report.json
}

test_false_and_true_sharing_of_posix_threads() {
    compile threads/sharing.c -pthread
    assert_sharing "adjacent false" ./sharing adjacent 2
    assert_json threads.json '.sharing[0] | (.fields | sort) == ["received", "sent"] and
        ([.sites[] | .site, .writer_site] | unique) == ["'"$(site_of threads/sharing.c '*counter += 1')"'"]'
    assert_json threads.json '[.pairs[] | [.writer, .thread]] | sort == [[2, 3], [3, 2]]'
    # An iteration is three words, and each of a thread's slices of 128 begins with a miss.
    assert_near "$(count adjacent D1coh)" $((2 * 200000 * 3 / 128)) 2
    assert_equal "$(count adjacent D2coh) $(count adjacent DLcoh)" "$(count adjacent D1coh) 0"
    assert_sharing "sums false" ./sharing sums
    assert_sharing "blocks[] false" ./sharing blocks
    assert_sharing "total true" ./sharing atomic
    assert_json threads.json '[.matrix[] | select(.lines > 1000) | .reader] | sort == [2, 3, 4, 5]'
    threads -- ./sharing mutex 4 20000
    assert_json threads.json '[.sharing[] | [.object, .kind]] | sort == [["mutex", "true"], ["sums", "true"]]'
    assert_sharing "use_neighbouring_locks::locks false" ./sharing locks 2 20000
}

# The kernel gives the processor to any other thread as soon as one can run.
test_a_thread_that_the_kernel_puts_last_misses_no_turn() {
    compile threads/sharing.c -pthread
    threads -- ./sharing atomic
    local misses
    misses=$(count total D1coh)
    taskset -pc "$(first_cpu)" $BASHPID >/dev/null
    threads -- ./sharing humble
    assert_near "$(count total D1coh)" "$misses" 1
    assert_json threads.json '[.matrix[] | select(.lines > 100) | [.writer, .reader]] | sort ==
        [[2, 3], [3, 4], [4, 5], [5, 2]]'
}

test_a_thread_that_logs_keeps_up_with_one_that_does_not() {
    compile threads/sharing.c -pthread
    profile -- ./sharing sums 2 2000000
    local misses
    misses=$(count sums D1coh)
    profile -- ./sharing logging 2 2000000
    assert_near "$(count sums D1coh)" "$misses" 2
}

test_threads_that_block_each_other_all_finish() {
    compile threads/blocking.c -pthread
    for way in pipe fifo eventfd yield barrier fork exit exec; do
        assert_equal "$(objgrind run -q -- ./blocking "$way" 300)" 600 "$way"
    done
}

test_padded_read_only_and_ordered_threads_share_nothing() {
    compile threads/sharing.c -pthread
    for way in padded reading joined locked barriers semaphores; do
        assert_sharing "" ./sharing "$way"
    done
    threads -- ./sharing condition 2
    assert_between "$(count sums D1coh)" 18 24 "one miss for each change of hands"
    threads -- ./sharing beside-lock
    assert_json threads.json '.sharing[0] | .object == "sums" and .kind == "false"'
}

test_spinning_orders_threads_and_costs_little() {
    compile threads/sharing.c -pthread
    profile -- ./sharing padded
    local work
    work=$(total .Ir)
    for way in spinning pausing; do
        assert_sharing "" ./sharing "$way"
        assert_near "$(total .Ir)" "$work" 1 "instructions while $way"
    done
}

test_sharing_under_openmp() {
    compile threads/parallel.c -fopenmp
    assert_sharing "partial false" ./parallel sums
    assert_sharing "hits true" ./parallel atomic
    assert_sharing "" ./parallel padded
    assert_sharing "" ./parallel turns 100000
    local active
    OMP_WAIT_POLICY=active OMP_NUM_THREADS=2 assert_sharing "" ./parallel turns
    active=$(total .Ir)
    OMP_WAIT_POLICY=passive OMP_NUM_THREADS=2 profile -- ./parallel turns
    assert_near "$active" "$(total .Ir)" 1 "instructions with active waiting"
}

test_sharing_under_llvms_openmp() {
    need clang
    clang -fopenmp -E -include omp.h -xc /dev/null >/dev/null || skip "libomp is not installed"
    TEST_CC=clang compile threads/parallel.c -fopenmp
    assert_sharing "partial false" ./parallel sums 50000
    # Each phase fits in one turn, so the first thread finds the others' flags already set.
    local policy
    for policy in active passive; do
        OMP_WAIT_POLICY=$policy assert_sharing "" ./parallel turns 20000
    done
}

test_ranges_pages_and_who_reads_whose_writes() {
    compile threads/parallel.c -fopenmp
    local quarter=$((65536 * 8 / 4)) site
    site=$(($(line_of threads/parallel.c 'field[i] *= 1.5') - 1))
    threads --detail=yes -- ./parallel serial-touch 65536
    assert_equal "$(jq -c '.ranges[] | select(.site == "parallel.c:'"$site"'" and .object == "field") |
        [.pattern, (.threads[] | [.thread, .from / '$quarter', .to / '$quarter'])]' threads.json)" \
        '["disjoint",[1,0,1],[2,1,2],[3,2,3],[4,3,4]]'
    assert_json threads.json '.pages[0] | .object == "field" and .first_thread == 1 and
        .pages >= 94 and .pages <= 97'
    for reader in 1 2 3 4; do
        assert_near "$(jq ".matrix[] | select(.reader == $reader and .writer == $reader % 4 + 1) |
            .lines" threads.json)" $((quarter / 64)) 10 "lines that thread $reader read"
    done
    threads -- ./parallel parallel-touch 65536
    assert_json threads.json '.pages == []'
}

test_costs_and_callgrind_files_for_each_thread() {
    compile threads/sharing.c -pthread
    profile --separate-threads=yes -- ./sharing sums 3
    local thread wanted
    for thread in 1 2 3 4; do
        wanted=$(jq -r ".threads[] | select(.thread == $thread) | .events |
            [.Ir, .Dr, .Dw, .I1mr, .D1mr] | join(\" \")" report.json)
        assert_contains "callgrind.out.profile.thread0$thread.code" "totals: $wanted "
        [[ -s callgrind.out.profile.thread0$thread.data ]]
    done
    assert_json report.json '[.threads[] | select(.thread > 1) | .events.Dw / 1000 | floor] == [200, 200, 200]'
}

test_runs_agree_and_a_replay_equals_its_run() {
    compile threads/sharing.c -pthread
    profile -- ./sharing beside-lock
    local misses
    misses=$(total .D1coh)
    profile --trace=yes --topology=8,1,1 -- ./sharing beside-lock
    assert_near "$(total .D1coh)" "$misses" 2
    # Each thread now has a last level of its own.
    assert_near "$(count sums DLcoh)" "$(count sums D1coh)" 5
    objgrind replay --objgrind-out-file=again objgrind.trace.profile >/dev/null
    cmp profile again
    taskset -c "$(first_cpu)" objgrind replay --objgrind-out-file=again objgrind.trace.profile >/dev/null
    cmp profile again
    objgrind replay --objgrind-out-file=again --topology=1,1,8 objgrind.trace.profile >/dev/null
    objgrind report --format=json again >report.json
    assert_equal "$(count sums D2coh) $(count sums DLcoh)" "0 0"
}

test_starting_again_empties_every_cores_caches() {
    compile threads/restart.c -pthread
    profile -- ./restart
    assert_equal "$(count rows Dr) $(count rows D1mr) $(count rows D2mr) $(count rows DLmr)" \
        "3000 1500 1500 1500"
}

test_cachegrinds_model_has_one_set_of_caches_and_its_trace_still_replays() {
    compile threads/sharing.c -pthread
    objgrind run -q --model=cachegrind --trace=yes --objgrind-out-file=profile -- ./sharing sums
    objgrind report --format=json profile >report.json
    assert_equal "$(total .D1coh) $(count sums D1mr)" "0 1"
    objgrind threads --model=host --format=json objgrind.trace.profile >threads.json
    assert_json threads.json '.sharing[0] | .object == "sums" and .kind == "false"'
}

test_more_threads_than_a_word_has_bits() {
    compile threads/sharing.c -pthread
    assert_sharing "sums false" ./sharing sums 72 20000
    assert_json threads.json '[.pairs[] | select(.count > 64) | (.thread - 2) / 8 | floor] | unique | length == 9'
}

# smt CASE SIZE: the costliest loop.
smt() {
    objgrind threads "${CACHES[@]}" --format=json -- ./parallel "$@" | jq '.smt[0]' >smt.json
}

test_smt_tells_inter_thread_from_intra_thread_problems() {
    compile threads/parallel.c -fopenmp
    smt stencil 400
    assert_json smt.json '.diagnosis == "inter-thread" and .quadrant == "high L, high F" and
        (.advice | contains("schedule(static,1)"))'
    local blocked
    blocked=$(jq .together.D1mr smt.json)
    OMP_SCHEDULE=static,1 smt stencil 400
    assert_json smt.json ".factor < 1 and .diagnosis == null and .together.D1mr < $blocked * 0.7"
    smt skim 300
    assert_json smt.json '.diagnosis == "intra-thread" and .factor > 2 and .line_use < 0.2'
}

# assert_advice KIND PROGRAM...
assert_advice() {
    objgrind advise "${CACHES[@]}" --format=json -- "${@:2}" >advice.json
    assert_json advice.json ".advice[0] | .kind == \"$1\" and .before.D1coh > 5000 and .after.D1coh < 100"
}

# assert_predicted PROGRAM...: it is the program as advised.
assert_predicted() {
    profile -- "$@"
    assert_near "$(total '.D1mr + .D1mw')" "$(jq '.advice[0].after | .D1mr + .D1mw' advice.json)" 5
}

test_advice_removes_false_sharing() {
    compile threads/sharing.c -pthread -DALIGNMENT=64
    mv sharing aligned
    compile threads/sharing.c -pthread
    compile threads/parallel.c -fopenmp
    assert_advice align-fields ./sharing adjacent 2
    assert_json advice.json '.advice[0].groups == [["received"]]'
    assert_predicted ./aligned adjacent 2
    assert_advice align-blocks ./sharing blocks
    assert_predicted ./aligned blocks
    assert_advice pad-elements ./sharing sums
    assert_json advice.json '.advice[0] | .objects == ["sums"] and .pad_bytes == 56'
    assert_predicted ./sharing padded
    assert_advice pad-elements ./parallel heap
    assert_json advice.json '.advice[0].pad_bytes == 40'
    assert_advice pad-elements ./parallel stack
}

test_bad_options_are_refused() {
    assert_fails 2 "must be LLS,L2S,CORES" objgrind run --topology=2,4 -- true
    assert_fails 2 "from 1 to 4096" objgrind threads --smt=0 -- true
    assert_fails 2 "needs a trace" objgrind threads --smt=2 "$SOURCE_DIR/tests/fixtures/version1.profile"
    objgrind threads --format=json "$SOURCE_DIR/tests/fixtures/version1.profile" >threads.json
    assert_json threads.json '.sharing == [] and .thread_count == 1'
}

run_tests "$@"
