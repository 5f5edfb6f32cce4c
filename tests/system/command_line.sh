#!/bin/bash
# What every command shares: help, manual pages, completion, the terminal, and filters.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

commands() {
    objgrind --help | awk '/^  [a-z]/ { print $1 }'
}

# profile_heat [OPTIONS]: of the demonstration program.
profile_heat() {
    gcc -g -O2 "$SOURCE_DIR/docs/examples/heat.c" -o heat
    profile "$@" -- ./heat >/dev/null
}

# on_terminal COLUMNS COMMAND: runs the shell command, and prints what the terminal got.
on_terminal() {
    env -u COLUMNS -u NO_COLOR TERM=xterm script -qec "stty cols $1 -onlcr; $2" /dev/null
}

test_every_command_has_help_with_examples_and_a_manual_page() {
    need groff
    local command option
    for command in $(commands); do
        objgrind "$command" --help >help
        assert_contains help "usage: objgrind $command"
        sed -n '/^Examples:$/,$p' help >examples
        assert_contains examples "objgrind $command"
        assert_equal "$(awk 'length > 100' help)" "" "long lines of help"
        groff -man -ww -Tascii -P-cbou -rLL=200n "$BUILD_DIR/man/objgrind-$command.1" >page 2>warnings
        assert_equal "$(<warnings)" "" "groff on $command"
        sed -n '/^OPTIONS/,/^EXAMPLES/p' page >options
        while read -r option; do
            assert_contains options "$option"
        done < <(grep -oE '^ {2,4}--[A-Za-z0-9-]+' help)
        assert_contains page "$(tail -1 examples | sed 's/^ *//')"
        assert_contains "$BUILD_DIR/man/objgrind.1" "objgrind\\-$command (1)"
    done
}

test_every_option_that_help_gives_is_taken() {
    local command options
    for command in $(commands | grep -vx run); do
        mapfile -t options < <(objgrind "$command" --help | grep -oE '^ {2,4}--[a-z][a-z0-9-]+' | tr -d ' ')
        for option in "${options[@]}"; do
            assert_fails 2 objgrind: objgrind "$command" "$option="
            ! grep 'unknown or ambiguous' failed.err || fail "$command refuses $option"
        done
    done
}

test_a_slip_gets_a_suggestion() {
    assert_fails 2 "did you mean \`objgrind report\`?" objgrind reprot
    assert_fails 2 "did you mean \`objgrind conflicts\`?" objgrind conf
    assert_fails 2 "did you mean \`objgrind advise\`?" objgrind help advice
    assert_fails 2 "objgrind run -- ./app" objgrind ./app
    assert_fails 2 "lists them" objgrind zzzzzz
    assert_fails 2 "did you mean --format?" objgrind report --fromat=json
    assert_fails 2 "did you mean --memories?" objgrind place --memorys=host
    assert_fails 2 'a\x1b[2J\x0ab' objgrind report $'a\e[2J\nb'
}

# completed WORD...: what bash offers for the last word. Bash makes `=` a word of its own.
completed() {
    # shellcheck disable=SC2016 # The inner shell expands these
    bash -c '. /usr/share/bash-completion/bash_completion; . "$0"; compopt() { :; }
        COMP_WORDS=(objgrind "$@") COMP_CWORD=$# COMP_LINE="objgrind $*"
        COMP_LINE=${COMP_LINE// = /=} COMP_POINT=${#COMP_LINE}
        _objgrind; echo "${COMPREPLY[*]}"' "$SOURCE_DIR/analyzers/cli/completions/objgrind" "$@"
}

test_bash_completes_commands_options_choices_and_files() {
    [[ -f /usr/share/bash-completion/bash_completion ]] || skip "bash-completion is not installed"
    touch objgrind.out.7
    assert_equal "$(completed rep)" "replay report"
    assert_equal "$(completed help conf)" conflicts
    assert_equal "$(completed report --f)" "--function= --file= --format="
    assert_equal "$(completed report --format = j)" json
    assert_equal "$(completed place --method = g)" greedy
    assert_equal "$(completed plot h)" heatmap
    assert_equal "$(completed advise --mach)" --machine=
    assert_equal "$(completed report objgrind.o)" objgrind.out.7
    assert_equal "$(completed run -- cat objgrind.o)" objgrind.out.7
}

test_only_a_terminal_gets_colour_and_its_own_width() {
    profile_heat
    objgrind report profile >plain
    on_terminal 100 "objgrind report profile" >coloured
    assert_contains coloured $'\e[1mLoops\e[m'
    sed 's/\x1b\[[0-9;]*m//g' coloured | cmp - plain
    on_terminal 100 "NO_COLOR=1 objgrind report profile" | cmp - plain
    on_terminal 100 "TERM=dumb objgrind report profile" | cmp - plain
    on_terminal 60 "objgrind report profile | cat" | cmp - plain
    on_terminal 60 "objgrind report profile -o saved"
    cmp saved plain
    on_terminal 100 "objgrind report profile --format=json" | cmp - report.json

    local width command
    for width in 40 60 80; do
        for command in report conflicts branches annotate; do
            on_terminal "$width" "NO_COLOR=1 objgrind $command profile" >"$command"
            assert_between "$(wc -L <"$command")" $((width / 2)) "$width" "width of $command"
        done
        assert_contains report Coherence
    done
}

test_only_a_terminal_is_shown_progress() {
    cp "$SOURCE_DIR/tests/fixtures/version1.profile" first
    # The second profile comes late, in the second of four steps: each reads one and adds the last.
    local merge="objgrind merge first <(sleep 0.7; cat first) first -o sum"
    SHELL=/bin/bash on_terminal 80 "$merge" >shown
    assert_equal "$(<shown)" $'\rMerging: 50%\e[K\r\e[K'
    SHELL=/bin/bash on_terminal 80 "$merge 2>&1 | cat" >shown
    assert_equal "$(<shown)" ""
}

# filtered FILTER OPTION...: what jq finds in the report with those options.
filtered() {
    objgrind report profile --format=json "${@:2}" | jq -c "$1"
}

test_filters_keep_exactly_what_they_name() {
    profile_heat
    # Eight sweeps write 255 x 1024 elements down the columns, and 256 x 1023 along the rows.
    assert_equal "$(filtered .totals.Dw --function=sweep_columns)" $((8 * 255 * 1024))
    assert_equal "$(filtered .totals.Dw --function='sweep_*' --object=heat.c:39)" \
        $((8 * (255 * 1024 + 256 * 1023)))
    assert_equal "$(filtered '[.objects[].name]' --object=plate --object='cond*')" \
        '["plate","conductivity"]'
    assert_equal "$(filtered .totals.Dr --object=plate)" "$(count plate Dr)"
    assert_equal "$(filtered '[.loops[].function] | unique' --file=examples/heat.c)" \
        '["main","sweep_columns","sweep_rows"]'
    assert_equal "$(filtered .filter --file=heat.c)" '"--file=heat.c"'
    assert_fails 2 "no source file of the profile matches 'eat.c'" objgrind report profile --file=eat.c
    assert_fails 2 "no object of the profile matches 'plat'" objgrind report profile --object=plat
    assert_fails 2 "unknown or ambiguous" objgrind merge profile -o sum --object=plate
}

test_the_analyses_take_the_filters() {
    profile_heat --trace=yes --detail=yes
    objgrind conflicts profile --format=json >whole.json
    objgrind conflicts profile --format=json --function=sweep_columns >part.json
    assert_equal "$(jq -c '.loops[0] | [.site, .conflict, .evictions]' part.json)" \
        "$(jq -c '.loops[0] | [.site, .conflict, .evictions]' whole.json)"
    objgrind conflicts profile --format=json --function=sweep_rows >part.json
    assert_json part.json '.loops | any and all(.conflict | not)'
    objgrind advise ./*trace* --format=json --object=conductivity >advice.json
    assert_json advice.json 'all(.advice[]; .kind != "pad-rows")'
    objgrind advise ./*trace* --format=json --object=plate >advice.json
    assert_json advice.json 'any(.advice[]; .kind == "pad-rows")'
    objgrind curve ./*trace* --format=json --object=conductivity >curve.json
    assert_json curve.json '[.objects[].name] == ["conductivity"]'
    objgrind diff profile profile --object=conductivity >changes
    ! grep plate changes || fail "diff lists what was filtered out"
}

run_tests "$@"
