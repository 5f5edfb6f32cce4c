# shellcheck shell=bash
# For the tests and benchmarks of HTML pages.

find_browser() {
    command -v chromium-headless-shell || command -v chromium
}

# run_in_browser PAGE SCRIPT: prints the page's DOM, once the script has run at its end.
# Chromium's sandbox does not start as root, or in most containers. It gets no names and no bus.
run_in_browser() {
    { cat "$1" && echo "<script>" && cat "$2" && echo "</script>"; } >driven.html
    HOME=$PWD DBUS_SESSION_BUS_ADDRESS=disabled: DBUS_SYSTEM_BUS_ADDRESS=disabled: "$(find_browser)" \
        --headless --no-sandbox --disable-gpu --user-data-dir=browser --enable-logging=stderr \
        --disable-background-networking --host-resolver-rules='MAP * ~NOTFOUND' \
        --window-size=1000,800 --dump-dom "file://$PWD/driven.html" 2>browser.log
}
