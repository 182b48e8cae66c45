"use strict";
// Keeps what is shown in the URL's fragment, so that it can be linked to, and so that Back retraces the jumps.

// Browsers refuse a page that changes its address too often, as a held key would.
const ADDRESS_PAUSE = 250;

class Address {
  #fragment = location.hash;
  #written = location.hash;
  #timer = null;

  constructor(onChange) {
    addEventListener("hashchange", () => {
      if (location.hash === this.#written) return;
      clearTimeout(this.#timer);
      this.#timer = null;
      this.#fragment = this.#written = location.hash;
      onChange();
    });
  }

  read() {
    return new URLSearchParams(this.#fragment.slice(1));
  }

  url() {
    return new URL(this.#fragment || "#", location.href).href;
  }

  /** A jump adds to the browser's history; anything else replaces the current entry. */
  write(fields, isJump) {
    const given = Object.entries(fields).filter(([, value]) => value !== null && value !== undefined);
    const query = new URLSearchParams(given).toString().replaceAll("%2F", "/").replaceAll("%3A", ":");
    if (isJump) this.#flush("replace");
    this.#fragment = query && `#${query}`;
    if (isJump) this.#flush("assign");
    else this.#timer ??= setTimeout(() => this.#flush("replace"), ADDRESS_PAUSE);
  }

  #flush(method) {
    clearTimeout(this.#timer);
    this.#timer = null;
    if (this.#fragment === location.hash) return;
    this.#written = this.#fragment;
    location[method](this.url());
  }
}

/** How an address names the selection: by name, which outlives edits to the graph, unless that is ambiguous. */
function fieldsOf(graph, { line, node, body, box }) {
  if (line === null) return {};
  const functionName = graph.bodies[body]?.name ?? null;
  if (box?.name) return { function: functionName, box: box.name, show: box.model.openFolds.join() || null };
  const name = node === null ? "" : graph.name(node);
  if (name && graph.findNode(name, functionName) === node) return { function: functionName, node: name };
  const isHeader = functionName !== null && graph.bodies[graph.findBody(functionName)].first === line;
  return isHeader && node === null ? { function: functionName } : { line: line + 1 };
}
