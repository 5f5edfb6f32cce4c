#!/bin/bash
# The project itself: its installation, and which folder may use which.
# shellcheck source=tests/system/lib.sh
. "$(dirname "$0")/lib.sh"

# Configures ./build as BUILD_DIR was, but for these options, and lends it the programs.
configure_again() {
    mkdir -p build/bin build/libexec/objgrind
    eval "set -- $("$BUILD_DIR/config.status" --config) $(printf '%q ' "$@")"
    (cd build && "$SOURCE_DIR/configure" -q "$@" --srcdir="$SOURCE_DIR")
    cp "$BUILD_DIR/bin/"* build/bin
    find "$BUILD_DIR/libexec/objgrind" -type f -exec cp -t build/libexec/objgrind {} +
}

# make_there TARGET...: without building anything again.
make_there() {
    local built
    mapfile -t built < <(cd build && find bin libexec -type f -printf '--old-file=%p\n')
    env -u MAKEFLAGS -u MAKELEVEL make -s -C build "${built[@]}" "$@"
}

assert_empty() {
    assert_equal "$(find "$1" ! -type d -o -name objgrind)" "" "what is left in $1"
}

test_an_install_into_a_prefix_writes_only_there_and_works() {
    configure_again --prefix="$PWD/prefix"
    make_there install-exec-am install-data-am DESTDIR="$PWD/stage"
    mv "stage$PWD/prefix" prefix
    assert_empty stage

    gcc -g -O2 -Iprefix/include "$PROGRAMS/pools.c" -o pools
    PATH=/usr/bin:/bin prefix/bin/objgrind run -q "${CACHES[@]}" -- ./pools
    prefix/bin/objgrind report --format=json >report.json
    assert_equal "$(object_named particles Dr)" 400
    assert_equal "$(realpath prefix/libexec/objgrind/objgrind-engine)" "$PWD/prefix/bin/objgrind"

    make_there uninstall
    assert_empty prefix
}

test_the_default_prefix_puts_the_tool_where_valgrind_looks() {
    configure_again --prefix=/usr/local
    make_there install-exec-am install-data-am DESTDIR="$PWD/stage"
    local tools file
    tools=$(sed -n 's/^VALGRIND_TOOL_DIR = //p' build/Makefile)
    # Valgrind's folder as it would be after the install.
    mkdir tools
    ln -s "$tools"/vgpreload_core-* tools
    for file in "stage$tools"/*; do
        ln -s "$PWD/stage$(readlink "$file")" tools
    done
    VALGRIND_LIB=$PWD/tools "$VALGRIND" -q --tool=objgrind "${CACHES[@]}" true
    objgrind report --format=json >report.json
    assert_json report.json '.complete and .totals.Ir > 0'

    make_there uninstall DESTDIR="$PWD/stage"
    assert_empty stage
}

# The folders that FOLDER may include from, besides itself and objgrind/base, as a regex.
allowed_for() {
    local analysis='objgrind/(profile|replay)|analyzers/report'
    case $1 in
    objgrind/base | objgrind/include | objgrind/stream | objgrind/sim | objgrind/binary) ;;
    objgrind/profile | placement/runtime) ;;
    objgrind/tool | objgrind/tool/codegen) echo 'objgrind/(stream|include|tool|tool/codegen)' ;;
    objgrind/engine) echo 'objgrind/(stream|sim|binary|profile)' ;;
    objgrind/replay) echo 'objgrind/(stream|engine|profile)' ;;
    objgrind/sampler) echo 'objgrind/(engine|binary|profile)' ;;
    analyzers/report | callgrind-compat) echo objgrind/profile ;;
    placement/apply) echo 'placement/(solver|runtime)|analyzers/report' ;;
    objgrind/tap) echo objgrind/include ;;
    analyzers/monitor) echo "$analysis|objgrind/(tap|include)" ;;
    analyzers/cli) echo '.*' ;;
    analyzers/advise) echo "$analysis|analyzers/[^/]*" ;;
    analyzers/* | placement/solver) echo "$analysis" ;;
    esac
}

# Lists the includes below the current folder that go against the directions.
stray_includes() {
    local file header
    local -A allowed
    while IFS=' ' read -r file header; do
        local from=${file%/*} to=${header%/*}
        [[ -v allowed[$from] ]] || allowed[$from]=$from\|objgrind/base\|$(allowed_for "$from")
        if [[ ! $to =~ ^(${allowed[$from]})$ || ($to == analyzers/cli && $from != "$to") ||
            ($from == objgrind/include && $to != "$from") ]]; then
            echo "$file $header"
        fi
    done < <(grep -rE --include='*.[ch]' '^# *include "' "$@" | sed -E 's/:[^"]*"([^"]*)".*/ \1/')
    grep -rlE --include='*.[ch]' '^# *include [<"]pub_tool_' "$@" | grep -v ^objgrind/tool/ || true
}

test_includes_follow_the_directions() {
    assert_equal "$(cd "$SOURCE_DIR" && stray_includes objgrind analyzers placement callgrind-compat)" ""
    mkdir -p objgrind/sim
    printf '#include "objgrind/%s"\n' base/error.h engine/engine.h >objgrind/sim/cache.c
    assert_equal "$(stray_includes objgrind)" "objgrind/sim/cache.c objgrind/engine/engine.h"
}

run_tests "$@"
