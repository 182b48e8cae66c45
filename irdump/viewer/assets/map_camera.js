"use strict";
// Pan and zoom: which part of the map is in the pane.

const ZOOM = { least: 0.03, most: 3, legible: 0.7, recognisable: 0.5, largestFit: 1.15 };
const MAP_MARGIN = 14;
const LEAST_IN_VIEW = 60;
const DRAG_THRESHOLD = 4;

class MapCamera {
  x = 0;
  y = 0;
  scale = 1;
  size = { width: 0, height: 0 };
  /** Whether the user has panned or zoomed. Until then the map is fitted anew when it or the pane changes. */
  isMoved = false;

  constructor(pane, stage) {
    Object.assign(this, { pane, stage });
    pane.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    pane.addEventListener("pointerdown", (event) => (this.press = event.button ? null : event));
    pane.addEventListener("pointermove", (event) => this.#drag(event));
  }

  /** The scale at which all of something of this size is in the pane. */
  scaleFor({ width, height }) {
    const room = (pane, size) => Math.max(1, pane - 2 * MAP_MARGIN) / Math.max(1, size);
    return Math.min(room(this.pane.clientWidth, width), room(this.pane.clientHeight, height), ZOOM.largestFit);
  }

  /** Takes a new drawing's size. */
  show(size) {
    this.size = size;
    if (this.isMoved) this.#place(this.x, this.y);
    else this.fit(ZOOM.legible);
  }

  /** Centres the drawing. If it does not fit at the `least` scale, its top is shown. */
  fit(least = 0) {
    const { pane, size } = this;
    this.scale = Math.max(least, this.scaleFor(size));
    const spare = (room, length) => (room - length * this.scale) / 2;
    this.#place(spare(pane.clientWidth, size.width), Math.max(MAP_MARGIN, spare(pane.clientHeight, size.height)));
  }

  panBy(x, y) {
    this.isMoved = true;
    this.#place(this.x + x, this.y + y);
  }

  /** Keeps a point of the pane where it is. */
  zoomBy(factor, x = this.pane.clientWidth / 2, y = this.pane.clientHeight / 2) {
    const change = clamp(this.scale * factor, ZOOM.least, ZOOM.most) / this.scale;
    this.scale *= change;
    this.panBy((this.x - x) * (change - 1), (this.y - y) * (change - 1));
  }

  /** Pans just enough to show a rectangle of the map, or the top of one that is too large. */
  bringIntoView({ x, y, width, height }) {
    const along = (offset, start, length, pane) => {
      const [least, most] = [MAP_MARGIN - start * this.scale, pane - MAP_MARGIN - (start + length) * this.scale];
      return clamp(offset, least, most);
    };
    const isTooWide = width * this.scale > this.pane.clientWidth - 2 * MAP_MARGIN;
    const centred = this.pane.clientWidth / 2 - (x + width / 2) * this.scale;
    this.#place(
      isTooWide ? centred : along(this.x, x, width, this.pane.clientWidth),
      along(this.y, y, height, this.pane.clientHeight),
    );
  }

  /** Where the middle of a box's top edge is in the pane. */
  pointOf({ x, y, width }) {
    return { x: this.x + (x + width / 2) * this.scale, y: this.y + y * this.scale };
  }

  /** After a new layout, puts a box back at its point, and zooms out if it has grown too wide. */
  follow({ x, y }, place) {
    this.scale = Math.min(this.scale, Math.max(ZOOM.recognisable, this.scaleFor({ width: place.width, height: 0 })));
    this.#place(x - (place.x + place.width / 2) * this.scale, y - place.y * this.scale);
  }

  /** Some of the drawing always stays in the pane. */
  #place(x, y) {
    const within = (offset, length, room) => clamp(offset, LEAST_IN_VIEW - length * this.scale, room - LEAST_IN_VIEW);
    this.x = within(x, this.size.width, this.pane.clientWidth);
    this.y = within(y, this.size.height, this.pane.clientHeight);
    this.stage.setAttribute("transform", `translate(${this.x} ${this.y}) scale(${this.scale})`);
  }

  /** The wheel scrolls, as elsewhere on the page. With Ctrl, which is also how a pinch arrives, it zooms. */
  #wheel(event) {
    event.preventDefault();
    const { left, top } = this.pane.getBoundingClientRect();
    if (!event.ctrlKey && !event.metaKey) this.panBy(-event.deltaX, -event.deltaY);
    else this.zoomBy(2 ** (-clamp(event.deltaY, -30, 30) / 100), event.clientX - left, event.clientY - top);
  }

  /** The pointer is captured only once it has moved, so that a mere click still reaches its box. */
  #drag(event) {
    if (!this.press || !event.buttons) return void (this.press = null);
    const [x, y] = [event.clientX - this.press.clientX, event.clientY - this.press.clientY];
    if (!this.pane.hasPointerCapture(event.pointerId) && Math.hypot(x, y) < DRAG_THRESHOLD) return;
    this.pane.setPointerCapture(event.pointerId);
    this.press = event;
    this.panBy(x, y);
  }
}
