#!/bin/bash
# Files that releases wrote, which every later one must open whole. Never write them again.
# The profiles, traces and plan are of tests/programs/bare.c; the frames of docs/examples/pipeline.c.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

FIXTURES=$SOURCE_DIR/tests/fixtures
TEXT_COLUMNS='^run\.(source|model|command|host|processor)$|^(objects|allocation_frames)\.function$'
TEXT_COLUMNS+='|^objects\.type$|\.(name|path|build_id|file|identity|symbol|owner|parameter|measure|declaration|traits|field|writer_field)$'

# assert_within OLD NEW: each value in the first JSON file has its place in the second.
assert_within() {
    local lost
    lost=$(jq -c --slurpfile new "$2" '[paths(type != "object" and type != "array") as $path |
        {$path, old: getpath($path), new: ($new[0] | getpath($path))} | select(.old != .new)][:5]' "$1")
    assert_equal "$lost" '[]' "what $2 has lost of $1"
}

# cells PROFILE: its tables as JSON, with each string in its place, and a row's last zeros given.
cells() {
    awk -F '\t' -v OFS='\t' '/^\[/ { width = NF - 1 } /^[^[]/ && width { while (NF < width) $(NF + 1) = 0 } 1' \
        "$1" >padded
    tables padded
    jq '.strings as $strings | del(.strings, .version) | with_entries(.key as $table | .value[] |=
        with_entries(if (.value | type) == "number" and ($table + "." + .key | test($texts))
            then .value = $strings[.value].text elif .value == "0x0" then .value = 0 else . end))' \
        --arg texts "$TEXT_COLUMNS" tables.json
}

# The order of objects is no part of the format, so this refers to them, and sorts rows, by name.
by_object_names() {
    jq '[.objects[].name] as $names | .objects |= (map(del(.id)) | sort_by(.name)) |
        .[][] |= with_entries(if (.key | IN("object", "by", "writer_object")) and .value
            then .value = $names[.value] else . end) |
        .allocation_frames |= sort_by(.object) | .costs |= sort_by(.instruction, .object)'
}

# Merging one profile writes all that was read of it, and adds each object's identity.
test_profiles_keep_every_cell() {
    local profile
    sed -E '2,$s/ +/\t/g; s/adi\t512/adi 512/; s/\t0x80\t/\t128\t/; s/\t0x200\t/\t512\t/; s/\t0x100\t/\t256\t/; /^#/d' "$FIXTURES/version1.profile" >typed.profile
    for profile in typed.profile "$FIXTURES"/release-*.profile; do
        objgrind merge "$profile" -o copy
        cells "$profile" | jq 'del(.run[].ranks | select(. == 0)) | del(.objects[].identity | nulls)' >old.json
        cells copy >new.json
        assert_json old.json '.costs | length > 4'
        assert_within old.json new.json
    done
}

test_traces_replay_to_every_cell_of_their_runs() {
    local trace
    for trace in "$FIXTURES"/release-*.trace; do
        objgrind replay "$trace" --objgrind-out-file=replayed >/dev/null
        cells "${trace%.trace}.profile" | by_object_names >run.json
        cells replayed | by_object_names >replayed.json
        assert_json run.json '.costs | length > 50'
        assert_within run.json replayed.json
        assert_equal "$(jq '.costs | length' replayed.json)" "$(jq '.costs | length' run.json)"
    done
}

test_threads_of_release_0_1_share_their_caches_unless_asked() {
    local trace=$FIXTURES/release-0.1-threads.trace
    objgrind replay "$trace" --format=json >report.json
    assert_equal "$(object_named counters Dr Dw D1coh)" "600 600 0"
    objgrind replay "$trace" --topology=1,2,1 --format=json >report.json
    assert_json report.json '.objects[] | select(.name == "counters").events | .Dr == 600 and .D1coh > 0'
    objgrind threads "$trace" --all --format=json >threads.json
    assert_json threads.json 'any(.sharing[]; .object == "counters" and .kind == "false")'
}

test_frames_give_every_number_that_their_release_gave() {
    local frames
    for frames in "$FIXTURES"/release-*.frames; do
        objgrind monitor "$frames" --format=json >frames.json
        assert_json frames.json '.assertions | length == 3'
        assert_within "$frames.json" frames.json
    done
}

run_tests "$@"
