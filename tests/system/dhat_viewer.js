// Loads a file into DHAT's own viewer, and prints the text of the page.
// usage: node dhat_viewer.js DH_VIEW_JS FILE
/* eslint-env node */
"use strict";
// @ts-ignore: Node's own types need not be installed
const fs = require("fs");
// @ts-ignore: Node's own types need not be installed
const vm = require("vm");

// As much of a page as the viewer uses.
class PageElement {
  constructor(text = "") {
    this.text = text;
    /** @type {PageElement | null} */
    this.parentNode = null;
    /** @type {PageElement[]} */
    this.childNodes = [];
    this.classList = { add() {} };
    this.selectedIndex = 0;
  }
  /** @param {string} text */
  set textContent(text) {
    this.text = text;
  }
  /** @param {PageElement} child */
  appendChild(child) {
    child.parentNode = this;
    this.childNodes.push(child);
  }
  /**
   * @param {PageElement} child
   * @param {PageElement} old
   */
  replaceChild(child, old) {
    child.parentNode = this;
    this.childNodes[this.childNodes.indexOf(old)] = child;
  }
  cloneNode() {
    return new PageElement();
  }
  /** @returns {string} */
  toString() {
    return this.text + this.childNodes.join("");
  }
}

// @ts-ignore: Node's own types need not be installed
const [viewer, file] = process.argv.slice(2);
const pageDocument = {
  body: new PageElement(),
  location: { search: "" },
  createElement: () => new PageElement(),
  createTextNode: (/** @type {string} */ text) => new PageElement(text),
};
const show = "onLoad(); gData = JSON.parse(data); buildTree(); displayTree(); String(gMainDiv)";
const data = fs.readFileSync(file, "utf8");
const page = { document: pageDocument, performance, URLSearchParams, data };
console.log(vm.runInNewContext(fs.readFileSync(viewer, "utf8") + show, page));
