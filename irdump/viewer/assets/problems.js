"use strict";
// The list of diagnostics, errors first, and the verdict in the top bar.

class Problems extends JumpList {
  constructor(app) {
    super(byId("problems"), 64);
    this.app = app;
    byId("verdict").addEventListener("click", () => app.sideTabs.focus("problems"));
  }

  load(graph) {
    this.diagnostics = graph.diagnostics.toSorted((a, b) => isError(b) - isError(a) || a.line - b.line);
    const errors = this.diagnostics.filter(isError).length;
    const warnings = this.diagnostics.length - errors;
    const counts = [errors && counted(errors, "error"), warnings && counted(warnings, "warning")].filter(Boolean);
    const worst = this.diagnostics[0]?.severity ?? "fine";
    Object.assign(byId("verdict"), {
      hidden: !graph.lines.length,
      className: `chip ${worst}`,
      textContent: counts.join(", ") || "No problems",
    });
    byId("problem-count").textContent = counts.length ? grouped(this.diagnostics.length) : "";
    this.element.dataset.empty = graph.lines.length ? "No problems found." : "This dump's problems are left out too.";
    this.cursor = -1;
    this.reset(this.diagnostics.length);
  }

  build(index) {
    const { severity, code, message, line } = this.diagnostics[index];
    return html(
      `div.two-lines.${severity}`,
      { title: message },
      html("div", {}, html("b", {}, code), html("span.aside", {}, String(line + 1))),
      html("p", {}, message),
    );
  }

  activate(index) {
    const { node, line } = this.diagnostics[index];
    if (node === null) this.app.selectLine(line);
    else this.app.selectNode(node);
  }
}
