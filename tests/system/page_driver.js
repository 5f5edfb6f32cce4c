// Added to the end of a report. Uses it as a person would, and leaves what it saw as JSON.
"use strict";

/**
 * @param {ParentNode} parent
 * @param {string} selector
 * @returns {HTMLElement[]} Those that can be seen
 */
function visible(parent, selector) {
    return /** @type {HTMLElement[]} */ ([...parent.querySelectorAll(selector)])
        .filter(element => element.getClientRects().length);
}

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
function texts(parent, selector) {
    return visible(parent, selector).map(element => element.textContent ?? "");
}

/**
 * @param {ParentNode} parent
 * @param {string} start Of the button's text
 */
function press(parent, start) {
    visible(parent, "button").filter(button => button.textContent?.startsWith(start))[0].click();
}

function explore() {
    const [objects] = visible(document, ".table");
    const names = () => texts(objects, "tr.object > td:first-child");
    const opened = () => visible(objects, ".opened table tr")
        .map(row => texts(row, "td, th").join("|"));
    /** @param {string} button */
    const namesAfter = button => {
        press(objects, button);
        return names();
    };
    const filter = /** @type {HTMLInputElement} */ (objects.querySelector("input"));
    /** @param {string} value */
    const namesWith = value => {
        Object.assign(filter, {value}).dispatchEvent(new Event("input"));
        return names();
    };
    const first = names();
    return {
        first,
        bySize: namesAfter("Size"),
        bySizeReversed: namesAfter("Size"),
        byName: namesAfter("Object"),
        filtered: namesWith("PLAIN2"),
        unfiltered: namesWith(""),
        byMisses: namesAfter("L1"),
        all: namesAfter("Show"),
        opened: visible(objects, "tr.object button").map(button => {
            button.click();
            const rows = opened();
            button.click();
            return rows;
        }),
        leftOpen: opened(),
        title: document.title,
        headings: texts(document, "h1, h2"),
        findings: texts(document, ".finding"),
        plotted: texts(document, "figure svg text").map(text => text.trim()),
        strays: document.querySelectorAll("b, i, img").length,
        overflows: document.documentElement.scrollWidth > window.innerWidth,
    };
}

document.documentElement.textContent = "SEEN " + JSON.stringify(explore())
    .replace(/[<>&]/g, character => `\\u00${character.charCodeAt(0).toString(16)}`) + " END";
