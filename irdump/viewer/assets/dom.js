"use strict";
// Small tools for building the page. Strings only ever become text nodes or attribute values, never markup.

const byId = (id) => document.getElementById(id);

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** Replaces an element's children. Nested arrays are flattened, and false, null and "" are left out. */
function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

/** `html("span.count", {title: "Nodes", click: handler}, "12")` */
function html(selector, attributes = {}, ...children) {
  const [tag, ...classes] = selector.split(".");
  return filled(document.createElement(tag), { class: classes.join(" ") || undefined, ...attributes }, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** Text that loses its start when it does not fit, since the end of a scoped name says most. */
const tail = (text) => html("span.tail", {}, html("bdi", {}, text));

const grouped = (number) => number.toLocaleString("en-US");
const counted = (number, noun) => `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
const clamp = (number, low, high) => Math.max(low, Math.min(number, high));

/** The first index below `length` at which `isReached` holds, which it must from there on; else `length`. */
function bisect(length, isReached) {
  let low = 0;
  while (low < length) {
    const middle = (low + length) >> 1;
    if (isReached(middle)) length = middle;
    else low = middle + 1;
  }
  return low;
}

/** Adds a value to the list that a map holds under a key. */
function addTo(map, key, value) {
  if (map.has(key)) map.get(key).push(value);
  else map.set(key, [value]);
}

/** Reads one of the page's data blocks, which stay compressed until they are needed. */
async function readBlock(name) {
  const binary = atob(byId(`block-${name}`).textContent);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < bytes.length; index++) bytes[index] = binary.charCodeAt(index);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}
