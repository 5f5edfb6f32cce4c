#!/bin/bash
# `objgrind order`, checked by linking with its script and measuring again: see docs/order.md.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

readonly FLAGS=(-g -O2 -ffunction-sections -fdata-sections)

# order [OPTIONS] -- PROGRAM: writes ./order.ld, ./order.txt and ./order.json.
order() {
    objgrind order "${CACHES[@]}" --script=order.ld --symbols=order.txt -o order.json "$@" >before.out
}

# predicted code|data: the misses of the order that was kept.
predicted() {
    jq ".$1[] | select(.kept) | .misses" order.json
}

# relink COMPILER LINKER FILTER [OPTIONS]: checks the output, and prints the filter of the totals.
relink() {
    "$1" -fuse-ld="$2" ./*.o -Wl,-T,order.ld -Wl,--fatal-warnings -o after
    profile "${@:4}" -- ./after >after.out
    cmp before.out after.out >&2 && jq ".totals | $3" report.json
}

linkers() {
    echo bfd
    ! command -v ld.lld >/dev/null || echo lld
}

build_scattered() {
    awk -v count=768 -v stride=64 -v turns=5000 -f "$PROGRAMS/order/scattered.awk" >scattered.c
    gcc "${FLAGS[@]}" -O1 -falign-functions=64 -fno-toplevel-reorder -c scattered.c
    gcc scattered.o -o before
}

test_scattered_code_loses_most_of_its_misses_as_predicted() {
    build_scattered
    order -- ./before
    profile -- ./before >/dev/null
    local before linker after
    before=$(jq .totals.I1mr report.json)
    # Twelve functions take turns in a set of eight ways.
    assert_between "$before" 60000 70000
    assert_near "$(jq '.code[0].misses' order.json)" "$before" 0.5 "the original order"
    for linker in $(linkers); do
        after=$(relink gcc "$linker" .I1mr)
        assert_between "$after" 1 $((before / 5)) "misses with $linker"
        assert_near "$after" "$(predicted code)" 10 "misses with $linker"
    done
    assert_equal "$(grep -cxE 'f(0|64|704)|main' order.txt)" 4
}

# shellcheck disable=SC2016 # The backticks are the name's own
test_an_awkward_symbol_stays_out_of_the_script_and_is_text_for_callgrind() {
    build_scattered
    objcopy --strip-debug --redefine-sym f64=$'="a" `b` <c>) }\e[1m\nfn=d' before
    order -- ./before
    assert_contains order.ld '".text.f128"'
    ! grep 'fn=d' order.ld order.txt || fail "the symbol reached the linker"
    relink gcc bfd .I1mr
    profile -- ./before >/dev/null
    callgrind_annotate --auto=no --threshold=100 callgrind.out.profile.code >listed 2>warnings
    assert_equal "$(<warnings)" ""
    assert_contains listed '="a" `b` <c>) }\x1b[1m\x0afn=d'
}

test_lld_takes_the_list_of_symbols() {
    need ld.lld
    build_scattered
    order -- ./before
    gcc -fuse-ld=lld scattered.o -Wl,--symbol-ordering-file=order.txt -o after
    profile -- ./after | cmp - before.out
    assert_near "$(jq .totals.I1mr report.json)" "$(predicted code)" 10
}

test_a_shared_library_is_ordered() {
    awk -v count=768 -v stride=64 -v turns=5000 -f "$PROGRAMS/order/scattered.awk" >scattered.c
    gcc "${FLAGS[@]}" -O1 -fPIC -falign-functions=64 -fno-toplevel-reorder -c scattered.c
    gcc -shared scattered.o -o libscattered.so
    gcc -L. -lscattered -Wl,-rpath,"$PWD" -o before
    order -- ./before
    gcc -shared scattered.o -Wl,-T,order.ld -o libscattered.so
    profile -- ./before | cmp - before.out
    assert_near "$(jq .totals.I1mr report.json)" "$(predicted code)" 10
    assert_json order.json '(.module | endswith("/libscattered.so")) and .code[0].misses > 60000'
}

test_the_tlb_is_simulated() {
    build_scattered
    order --tlb-entries=8 -- ./before
    assert_json order.json '.code[0].tlb_misses > 60000 and (.code[] | select(.kept).tlb_misses < 3000)'
}

test_variables_are_packed_and_set_apart() {
    gcc "${FLAGS[@]}" -fno-toplevel-reorder -c "$PROGRAMS/order/variables.c"
    gcc variables.o -o before
    order -- ./before
    assert_json order.json '.data[0].misses > 5 * (.data[] | select(.kept).misses)'
    local linker
    for linker in $(linkers); do
        assert_near "$(relink gcc "$linker" '.D1mr + .D1mw')" "$(predicted data)" 10 "with $linker"
        assert_equal "$(objdump -t after | grep -cE '\.ordered.* (counter.*|scale.*|weights|stream.*)$')" 27
    done
}

test_equal_names_templates_and_cold_parts_all_move() {
    need g++
    g++ "${FLAGS[@]}" -DFIRST -c "$PROGRAMS/order/names.cc" -o first.o
    g++ "${FLAGS[@]}" -c "$PROGRAMS/order/names.cc" -o second.o
    g++ ./*.o -o before
    order --I1=2K,1,64 --toggle-collect=main -- ./before
    local linker
    for linker in $(linkers); do
        assert_between "$(relink g++ "$linker" .I1mr --I1=2K,1,64 --toggle-collect=main)" 1 \
            $(($(predicted code) * 11 / 10)) "misses with $linker"
        objdump -t after | grep -F .text.ordered >moved
        assert_equal "$(grep -c 'twini$' moved) $(grep -c 'twini.cold$' moved)" \
            "2 $(nm before | grep -c 'twini.cold$')"
        assert_equal "$(grep -c 'StepILi.EEC1Ei$' moved)" 7
    done
}

test_cold_blocks_are_named_with_what_they_cost() {
    gcc -g -O0 "$PROGRAMS/order/diluted.c" -o before
    order --I1=1K,2,64 -- ./before
    # Each check is on a line of its own, and the cache holds 16. Without the cold code all fit.
    assert_json order.json '.hot_paths[0] | .function == "diluted" and .calls == 10000 and
        .cold_bytes == 512 + 27 * 56 and .saved > 20 * 10000 and .misses - .saved < 100'
    assert_equal "$(jq -r '.hot_paths[0].cold_lines' order.json)" "$(line_of order/diluted.c 'cold line')"
}

test_with_nothing_to_gain_the_script_changes_nothing() {
    gcc "${FLAGS[@]}" -c "$PROGRAMS/transpose.c"
    gcc transpose.o -o before
    order -- ./before
    assert_json order.json '.code[0].kept and .data[0].kept'
    local linker
    for linker in $(linkers); do
        gcc -fuse-ld="$linker" transpose.o -Wl,-T,order.ld -o after
        ./after | cmp - before.out
    done
}

test_bad_requests_are_refused_and_lose_nothing() {
    gcc -O0 -s "$PROGRAMS/order/diluted.c" -o stripped
    objgrind run -q "${CACHES[@]}" --trace=yes -- ./stripped
    echo old >order.ld
    assert_fails 2 'is stripped' objgrind order --script=order.ld
    assert_equal "$(cat order.ld)" old
    assert_fails 2 'no code of such a file' objgrind order --module=other
    assert_fails 2 'would be replaced' objgrind order --script=stripped
    assert_fails 2 'would be replaced' objgrind order --script objgrind.trace.*
    assert_fails 2 'missing/order.ld' objgrind order --script=missing/order.ld
    assert_fails 2 'tlb-entries' objgrind order --tlb-entries=0
}

run_tests "$@"
