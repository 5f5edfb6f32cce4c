// Added to the end of a report. Times its opening and its use, each with the layout that follows.
"use strict";

/**
 * @param {string} what
 * @param {number} start
 * @param {() => unknown} action
 */
function timed(what, start, action) {
    action();
    document.body.getBoundingClientRect();
    return `${what} ${Math.round(performance.now() - start)} ms`;
}

/** @param {string} selector */
function control(selector) {
    return /** @type {HTMLInputElement} */ (document.querySelector(selector));
}

document.documentElement.textContent = "TIMES " + [
    timed("open", 0, () => null),
    timed("sort by name", performance.now(), () => control("th button").click()),
    timed("sort by misses", performance.now(), () => control("th.n button").click()),
    timed("open an object", performance.now(), () => control("tr.object button").click()),
    timed("500 more rows", performance.now(), () => control(".table > button").click()),
    timed("filter", performance.now(),
          () => Object.assign(control("input"), {value: "t77"}).dispatchEvent(new Event("input"))),
].join(", ") + " END";
