"use strict";
// What the lower pane says of a node's way through a folder's passes.

/** What `irdump trace --node` tells of the node in a place. */
function historySection(timeline, track, place) {
  const link = (event) => {
    const step = timeline.steps[event.step];
    const isNamed = event.node === place.node || ["present", "added", "inlined"].includes(event.kind);
    const tone = { present: "idle", inlined: "added" }[event.kind] ?? event.kind;
    const subject = [html(`span.dot.${tone}`), html("span.whole", {}, wrappable(step.name)), repeatTag(step)];
    return html(
      "button.link.wraps.event",
      { click: () => timeline.openEvent(event), "aria-current": event.step === timeline.step },
      html("span.subject", {}, subject),
      html("span.aside", {}, step.stage),
      !isNamed && html("b.whole", {}, event.node),
      event.lines.map((line) => html("span.whole.told", {}, line)),
    );
  };
  return section("History", timeline.tracks.story(track, place), link);
}

/** The details of a selected node that the IR does not have. */
function absentDetails(app, { track, place }) {
  const { timeline } = app;
  const last = eventAt(track, timeline.step);
  const pass = (event) => stepLabel(timeline.steps[event.step]);
  const show = (label, step) => html("button.quiet.more", { click: () => timeline.openNode(track, step) }, label);
  let status = [html("p", {}, "The page does not have this part of the dump's IR.")];
  if (!last) status = [html("p", {}, `Added later, by ${pass(track[0])}.`), show("Show it there", track[0].step)];
  else if (isRemoval(last))
    status = [html("p", {}, `Removed by ${pass(last)}.`), show("Show it before", last.step - 1)];
  const badge = html("span.badge.plain", {}, (last ?? track[0]).op);
  return [
    html("header", {}, html("div", {}, badge, copyLinkButton(app)), html("h2", {}, breakable(place.node)), status),
    historySection(timeline, track, place),
  ];
}
