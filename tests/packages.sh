#!/bin/bash
# Installs objgrind as its users would, profiles a program as `nobody`, and removes it again.
# It writes to /usr and /usr/local, so it needs root, and is no part of `make check`.
# usage: tests/packages.sh [git] [tarball] [deb]     Each starts from the last commit.
set -euo pipefail
# shellcheck source=tests/system/assertions.sh
. "$(dirname "$0")/system/assertions.sh"

repository=$(realpath "$(dirname "$0")/..")
export MAKEFLAGS=${MAKEFLAGS--j$(nproc)}

# The files in every place that an install writes to, and whatever else has the project's name.
system_files() {
    find /usr/local "$(pkg-config --variable=prefix valgrind)"/lib*/valgrind -xdev ! -type d | sort
    find /usr -xdev -name '*objgrind*' | sort
}

# With no variable set, and no right to read the sources or the build.
as_user() {
    setpriv --reuid=nobody --regid=nogroup --clear-groups \
        env -i -C "$home" HOME="$home" PATH=/usr/local/bin:/usr/bin:/bin sh -ec "$1"
}

# use_install PREFIX
use_install() {
    rm -rf "${home:?}"/*
    printf '#include <objgrind.h>\n#include <objgrind_tap.h>\nint main(void) { return 0; }\n' >"$home/headers.c"
    # shellcheck disable=SC2016 # The user's shell expands it
    as_user 'gcc headers.c $(pkg-config --cflags --libs objgrind) -o headers'
    as_user "gcc -g -O2 $1/share/doc/objgrind/examples/heat.c -o heat; valgrind -q --tool=objgrind ./heat"
    as_user 'objgrind report --format=json' >"$work/report.json"
    assert_json "$work/report.json" \
        '.complete and .objects[0].name == "plate" and .loops[0].events.Dw == 8 * 255 * 1024'
    as_user 'test -s callgrind.out.*.data; objgrind advise -- ./heat' >"$work/advice"
    assert_contains "$work/advice" "Pad the rows of plate"
    assert_equal "$(as_user 'pkg-config --variable=includedir objgrind')" "$1/include"
    as_user "test -s $1/share/bash-completion/completions/objgrind"
}

remove_install() {
    eval "$removal"
    removal=
}

# try_install PREFIX INSTALL REMOVAL
try_install() {
    system_files >"$work/before"
    removal=$3
    eval "$2"
    use_install "$1"
    remove_install
    system_files | diff "$work/before" - || fail "uninstalling left the system changed"
}

clone() {
    [[ -d $work/clone ]] || git clone -q "file://$repository" "$work/clone"
    cd "$work/clone"
}

# unpack FOLDER
unpack() {
    clone
    if [[ ! -f Makefile ]]; then
        autoreconf -i
        ./configure -q
    fi
    make -s dist
    mkdir "$work/$1"
    tar -C "$work/$1" -xf objgrind-*.tar.gz
    cd "$work/$1"/objgrind-*
}

# With the README's own line. Root needs no sudo.
from_git() {
    clone
    local line
    line=$(grep -E '^    .*sudo make install$' README)
    try_install /usr/local "${line/sudo /}" "make -s -C $PWD uninstall"
}

from_tarball() {
    unpack tarball
    assert_equal "$(git -C "$work/clone" ls-files | grep -vE '(^|/)\.' | xargs ls -d 2>&1 >/dev/null)" "" \
        "what the tarball lacks"
    # As CI's own build is made, so that ccache has it.
    mkdir build
    cd build
    ../configure -q --enable-werror
    make -s
    try_install /usr/local "make -s install" "make -s -C $PWD uninstall"
}

from_deb() {
    unpack deb
    DEB_BUILD_OPTIONS="nocheck noautodbgsym" dpkg-buildpackage --no-sign --build=binary
    lintian --allow-root --fail-on error,warning ../objgrind_*.deb
    assert_equal "$(dpkg-parsechangelog -S Version)" "$(./config.status --version | awk '{ print $3; exit }')"
    try_install /usr "dpkg -i ../objgrind_*.deb" "dpkg --purge objgrind"
}

((EUID == 0)) || fail "this needs root"
! system_files | grep objgrind || fail "objgrind is installed, and this would remove it"
work=$(mktemp -d) home=$(mktemp -d) removal=
trap 'remove_install; rm -rf "$work" "$home"' EXIT
chown nobody "$home"
(($#)) || set -- git tarball deb
for source; do
    declare -F "from_$source" >/dev/null || fail "there is no source $source"
    "from_$source"
    echo "ok - installed from $source, used and removed, after $SECONDS s"
done
