// Loads a file into DHAT's own viewer, and prints the text of the page.
// usage: node dhat_viewer.js DH_VIEW_JS FILE
"use strict";
const fs = require("fs");
const vm = require("vm");

// As much of a page as the viewer uses.
class Element {
  constructor(text = "") {
    this.text = text;
    this.childNodes = [];
    this.classList = { add() {} };
    this.selectedIndex = 0;
  }
  set textContent(text) {
    this.text = text;
  }
  appendChild(child) {
    child.parentNode = this;
    this.childNodes.push(child);
  }
  replaceChild(child, old) {
    child.parentNode = this;
    this.childNodes[this.childNodes.indexOf(old)] = child;
  }
  cloneNode() {
    return new Element();
  }
  toString() {
    return this.text + this.childNodes.join("");
  }
}

const [viewer, file] = process.argv.slice(2);
const document = {
  body: new Element(),
  location: { search: "" },
  createElement: () => new Element(),
  createTextNode: (text) => new Element(text),
};
const show = "onLoad(); gData = JSON.parse(data); buildTree(); displayTree(); String(gMainDiv)";
const page = { document, performance, URLSearchParams, data: fs.readFileSync(file, "utf8") };
console.log(vm.runInNewContext(fs.readFileSync(viewer, "utf8") + show, page));
