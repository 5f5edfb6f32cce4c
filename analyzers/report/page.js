// Sorts, filters and pages a report's tables, and opens an object's own tables under its row.
// What the profiled program named is only ever set as textContent.
"use strict";

/**
 * One table for all objects. A row starts with its object's name, or with 0 for the row before's.
 * @typedef {object} ObjectTable
 * @property {string} title
 * @property {{heading: string, numeric: boolean}[]} columns
 * @property {[string | 0, ...string[]][]} rows
 */
/** @typedef {{table: ObjectTable, rows: string[][]}} ObjectPart */

const ROWS_PER_STEP = 500;
const USUAL_NESTED_ROWS = 4;
/** @type {Map<string, number>} */
const UNITS = new Map(Object.entries({
    "": 1, "%": 1, "K": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15, "E": 1e18,
    "B": 1, "KiB": 2 ** 10, "MiB": 2 ** 20, "GiB": 2 ** 30, "TiB": 2 ** 40, "PiB": 2 ** 50,
    "ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9,
}));
const collator = new Intl.Collator(undefined, {numeric: true});
const objectParts = readObjectParts();

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Element} parent
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function append(parent, tag, properties) {
    return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

/**
 * Makes a cell's text a button.
 * @param {HTMLElement} cell
 * @returns {HTMLButtonElement}
 */
function makeButton(cell) {
    const textContent = cell.textContent;
    cell.replaceChildren();
    return append(cell, "button", {textContent});
}

/**
 * "10.7M", "48 KiB", "<1%" or "125 us" as a number, and anything else as NaN.
 * @param {string} text
 * @returns {number}
 */
function quantity(text) {
    const match = /^(<?)([-+]?(?:0x[\da-f]+|[\d.]+(?:e[-+]\d+)?)) ?([A-Za-z%]*)$/.exec(text.trim());
    return match ? Number(match[2]) * (UNITS.get(match[3]) ?? NaN) / (match[1] ? 2 : 1) : NaN;
}

/** @returns {Map<string, ObjectPart[]>} By the object's name */
function readObjectParts() {
    /** @type {Map<string, ObjectPart[]>} */
    const parts = new Map();
    for (const script of document.querySelectorAll("script.object-table")) {
        /** @type {ObjectTable} */
        const table = JSON.parse(script.textContent ?? "");
        /** @type {string[][]} */
        let rows = [];
        for (const [name, ...cells] of table.rows) {
            if (name !== 0) {
                rows = [];
                parts.set(name, [...parts.get(name) ?? [], {table, rows}]);
            }
            rows.push(cells);
        }
    }
    return parts;
}

/**
 * @param {Element} parent
 * @param {ObjectPart} part
 */
function appendPart(parent, {table: {title, columns}, rows}) {
    const table = append(append(parent, "div", {className: "table"}), "table");
    append(table, "caption", {textContent: title});
    const classes = columns.map(column =>
        column.numeric ? "n" : column.heading === "Source" ? "drawing" : "");
    const head = table.createTHead().insertRow();
    columns.forEach(({heading}, i) =>
        append(head, "th", {textContent: heading, className: classes[i]}));
    for (const cells of rows) {
        const row = table.createTBody().insertRow();
        cells.forEach((textContent, i) => append(row, "td", {textContent, className: classes[i]}));
    }
    new LiveTable(table).show();
}

/** @param {HTMLTableRowElement} row Its first cell names an object */
function makeOpenable(row) {
    const parts = objectParts.get(row.cells[0].textContent ?? "");
    if (!parts)
        return;
    const button = makeButton(row.cells[0]);
    button.setAttribute("aria-expanded", "false");
    button.onclick = () => {
        const opens = button.getAttribute("aria-expanded") === "false";
        button.setAttribute("aria-expanded", String(opens));
        if (!opens) {
            row.nextElementSibling?.remove();
            return;
        }
        const opened = Object.assign(document.createElement("tr"), {className: "opened"});
        const cell = append(opened, "td", {colSpan: row.cells.length});
        parts.forEach(part => appendPart(cell, part));
        row.after(opened);
    };
}

/** @param {HTMLTableSectionElement} group A row, and those nested in it */
function foldNestedRows(group) {
    const folded = [...group.rows].slice(1 + USUAL_NESTED_ROWS);
    if (folded.length < USUAL_NESTED_ROWS)
        return;
    folded.forEach(row => row.hidden = true);
    const last = append(group, "tr", {className: "nested"});
    append(append(last, "td", {colSpan: folded[0].cells.length}), "button", {
        textContent: `${folded.length} more`,
        onclick: () => {
            folded.forEach(row => row.hidden = false);
            last.remove();
        },
    });
}

/** Only the rows in view are in the page. The others wait outside it, and cost no layout. */
class LiveTable {
    /** @param {HTMLTableElement} table */
    constructor(table) {
        this.table = table;
        this.limit = table.tBodies.length;
        const waiting = table.querySelector("template")?.content.querySelectorAll("tbody") ?? [];
        this.original = [...table.tBodies, ...waiting];
        this.sorted = this.original;
        /** @type {Map<Element, string>} Each group's text, from before it gained any button */
        this.texts = new Map();
        /** @type {Set<Element>} */
        this.prepared = new Set();
        this.headers = [...table.rows[0].cells];
        this.filter = Object.assign(document.createElement("input"), {
            type: "search", placeholder: `Filter ${this.original.length} rows`,
            oninput: () => this.show(),
        });
        this.more = Object.assign(document.createElement("button"), {onclick: () => {
            this.limit += ROWS_PER_STEP;
            this.show();
        }});
        if (waiting.length) {
            table.before(this.filter);
            table.after(this.more);
        }
        this.headers.forEach((header, i) => makeButton(header).onclick = () => this.sort(i));
    }

    /**
     * Numbers start with the largest, and names with A. Blanks stay last.
     * @param {number} column
     */
    sort(column) {
        const keys = this.original.map(group => {
            const text = group.rows[0].cells[column].textContent ?? "";
            return {group, text, value: quantity(text)};
        });
        const filled = keys.filter(key => key.text);
        const isNumeric = filled.every(key => !Number.isNaN(key.value));
        filled.sort((a, b) => isNumeric ? b.value - a.value : collator.compare(a.text, b.text));
        const [first, second] =
            isNumeric ? ["descending", "ascending"] : ["ascending", "descending"];
        const reverses = this.headers[column].getAttribute("aria-sort") === first;
        if (reverses)
            filled.reverse();
        this.headers.forEach(header => header.removeAttribute("aria-sort"));
        this.headers[column].setAttribute("aria-sort", reverses ? second : first);
        this.sorted = [...filled, ...keys.filter(key => !key.text)].map(key => key.group);
        this.show();
    }

    /**
     * @param {HTMLTableSectionElement} group
     * @returns {string}
     */
    textOf(group) {
        const text = this.texts.get(group) ?? [...group.querySelectorAll("td")]
            .map(cell => cell.textContent).join("\t").toLowerCase();
        this.texts.set(group, text);
        return text;
    }

    /** @param {HTMLTableSectionElement} group */
    prepare(group) {
        this.prepared.add(group);
        this.textOf(group);
        [...group.rows].filter(row => row.classList.contains("object")).forEach(makeOpenable);
        foldNestedRows(group);
    }

    show() {
        const wanted = this.filter.value.trim().toLowerCase();
        const found = this.sorted.filter(group => !wanted || this.textOf(group).includes(wanted));
        const shown = found.slice(0, this.limit);
        shown.filter(group => !this.prepared.has(group)).forEach(group => this.prepare(group));
        [...this.table.tBodies].forEach(group => group.remove());
        this.table.append(...shown);
        const left = found.length - shown.length;
        this.more.hidden = !left;
        this.more.textContent = left > ROWS_PER_STEP
            ? `Show ${ROWS_PER_STEP} more of ${left}` : `Show ${left} more`;
    }
}

document.querySelectorAll("table").forEach(table => new LiveTable(table).show());
