"use strict";
// The map as an SVG file that needs nothing else.

const SAVED_STYLES = ["fill", "stroke", "stroke-width", "stroke-dasharray"];
const SAVED_TEXT_STYLES = ["font-family", "font-size", "font-weight", "text-anchor", "paint-order", "stroke-linejoin"];
const SAVED_MARGIN = 16;

/** Saves a drawn group, with its styles turned into attributes. The serialiser keeps each name as text. */
function saveSvg(group, name) {
  const copy = group.cloneNode(true);
  const originals = group.querySelectorAll("*");
  copy.querySelectorAll("*").forEach((element, index) => {
    if (element.matches(".toggle")) return element.remove();
    for (const attribute of element.getAttributeNames()) {
      if (/^(class|id|role|aria-|data-)/.test(attribute)) element.removeAttribute(attribute);
    }
    if (element.matches("g, title")) return;
    const style = getComputedStyle(originals[index]);
    for (const property of [...SAVED_STYLES, ...(element.matches("text") ? SAVED_TEXT_STYLES : [])]) {
      element.setAttribute(property, inRgb(style.getPropertyValue(property)));
    }
  });
  const bounds = group.getBBox();
  const [x, y] = [bounds.x, bounds.y].map((start) => Math.floor(start) - SAVED_MARGIN);
  const [width, height] = [bounds.width, bounds.height].map((size) => Math.ceil(size) + 2 * SAVED_MARGIN);
  const paper = svg("rect", { x, y, width, height, fill: getComputedStyle(document.body).backgroundColor });
  const picture = svg("svg", { width, height, viewBox: `${x} ${y} ${width} ${height}` }, paper, copy);
  const href = URL.createObjectURL(
    new Blob([new XMLSerializer().serializeToString(picture)], { type: "image/svg+xml" }),
  );
  html("a", { href, download: `${name}.svg` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Few programs but browsers read `color(srgb …)`, which is how a mixed colour is computed. */
function inRgb(value) {
  const channels = value.match(/^color\(srgb (\S+) (\S+) ([^\s)]+)\)$/)?.slice(1);
  return channels ? `rgb(${channels.map((channel) => Math.round(255 * channel)).join(", ")})` : value;
}
