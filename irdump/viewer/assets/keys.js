"use strict";
// The keys that work anywhere on the page, and the dialog that lists them.

const KEY_NAMES = { ArrowLeft: "←", ArrowRight: "→", ArrowUp: "↑", ArrowDown: "↓", Escape: "Esc" };

/** Each entry is a description, and the action of each of its keys. */
function keyBindings(app) {
  const { drawing, listing, search, problems, timeline } = app;
  const vertical = (step) => () => (drawing.isWalking ? drawing.sidestep(step) : app.mainList.move(step));
  const sideways = (step) => () => app.mainList.element.scrollBy(step * 240, 0);
  const walk = (side) => () => drawing.walk(side);
  const folderKeys = timeline && [
    [
      "Previous or next pass that changed something",
      { "[": () => timeline.advance(-1), "]": () => timeline.advance(1) },
    ],
    ["Switch between the changes and the IR", { d: () => app.toggleChanges() }],
    ["Go to the list of passes", { p: () => app.sideTabs.focus("passes") }],
  ];
  return [
    ["Search", { "/": () => (search.input.focus(), search.input.select()) }],
    ["Next or previous match", { n: () => search.cycle(1), N: () => search.cycle(-1) }],
    ["Next or previous problem", { e: () => problems.cycle(1), E: () => problems.cycle(-1) }],
    ["Next or previous line", { ArrowDown: vertical(1), ArrowUp: vertical(-1), j: vertical(1), k: vertical(-1) }],
    [
      "Walk to an input or a user",
      { ArrowLeft: walk("inputs"), ArrowRight: walk("users"), h: walk("inputs"), l: walk("users") },
    ],
    ["Try the next or previous input or user instead", { J: () => drawing.sidestep(1), K: () => drawing.sidestep(-1) }],
    ["Enter the function that the node calls", { f: () => app.enterCallee() }],
    ["Go back", { b: () => history.back() }],
    ["Scroll sideways", { H: sideways(-1), L: sideways(1) }],
    ["Show the node in the outline", { o: () => app.revealInOutline() }],
    ["Go to the IR", { i: () => (app.showMain("listing"), listing.element.focus()) }],
    ["Go to the map; show or hide it", { m: () => app.showMap(true), M: () => app.showMap(byId("map").hidden) }],
    ...(folderKeys ?? []),
    ["Clear the search, then the selection", { Escape: () => app.dismiss() }],
    ["Light or dark", { t: toggleTheme }],
    ["These keys", { "?": () => byId("keys").showModal() }],
  ];
}

function installKeys(app) {
  const bindings = keyBindings(app);
  const actions = new Map(bindings.flatMap(([, keys]) => Object.entries(keys)));
  const dialog = byId("keys");
  const caps = (keys) => keys.map((key) => html("kbd", {}, KEY_NAMES[key] ?? key));
  fill(
    dialog.querySelector("dl"),
    [...bindings.map(([description, keys]) => [description, Object.keys(keys)]), ...MAP_KEYS].map(
      ([description, keys]) => [html("dt", {}, caps(keys)), html("dd", {}, description)],
    ),
  );
  byId("show-keys").addEventListener("click", () => dialog.showModal());
  addEventListener("keydown", (event) => {
    const isTyping = event.target === app.search.input && event.key !== "Escape";
    const isBrowsers = event.metaKey || (event.ctrlKey !== event.altKey && !event.getModifierState("AltGraph"));
    if (event.defaultPrevented || isTyping || isBrowsers || dialog.open || !actions.has(event.key)) return;
    event.preventDefault();
    actions.get(event.key)();
  });
}
