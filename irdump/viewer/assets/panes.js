"use strict";
// Tabs, splitters and the theme.

class Tabs {
  constructor(element, onChange = () => {}) {
    this.buttons = new Map([...element.children].map((button) => [button.getAttribute("aria-controls"), button]));
    for (const [panel, button] of this.buttons) {
      button.addEventListener("click", () => {
        this.show(panel);
        onChange(panel);
      });
    }
  }

  show(shown) {
    this.current = shown;
    this.buttons.get(shown).hidden = false;
    for (const [panel, button] of this.buttons) {
      button.ariaSelected = panel === shown;
      byId(panel).hidden = panel !== shown;
    }
  }

  focus(panel) {
    this.show(panel);
    byId(panel).focus();
  }
}

/** Lets a splitter set the size of a pane, which is the one on its left or the one below it. */
function makeSplitter(splitter, pane, variable) {
  const isVertical = splitter.ariaOrientation === "vertical";
  const resize = (size) => {
    const room = isVertical ? innerWidth - 400 : innerHeight - 200;
    document.body.style.setProperty(variable, `${clamp(size, 140, room)}px`);
  };
  splitter.addEventListener("pointerdown", (event) => {
    event.preventDefault();
    splitter.setPointerCapture(event.pointerId);
  });
  splitter.addEventListener("pointermove", (event) => {
    if (!splitter.hasPointerCapture(event.pointerId)) return;
    resize(isVertical ? event.clientX - pane.getBoundingClientRect().left : innerHeight - event.clientY);
  });
  splitter.addEventListener("keydown", (event) => {
    const step = { ArrowRight: 40, ArrowUp: 40, ArrowLeft: -40, ArrowDown: -40 }[event.key];
    if (!step) return;
    event.preventDefault();
    resize((isVertical ? pane.offsetWidth : pane.offsetHeight) + step);
  });
}

function toggleTheme() {
  const root = document.documentElement;
  const current = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = current === "dark" ? "light" : "dark";
}
