"use strict";
// The nodes of one graph through all its dumps, as tracks.py writes them. A track is one node's events, in order.
// A place is an object with a `function`, which is null for the graph, and a `node`.

const placeKey = (place) => JSON.stringify([place.function ?? null, place.node]);
const placeOf = (event) => ({ function: event.function, node: event.node });
const isRemoval = (event) => event.kind === "removed";

/** A track's last event up to a step, which says where the node is then, or that it is gone. */
const eventAt = (track, step) => track.findLast((event) => event.step <= step);
const isAliveAt = (track, step) => track[0].step <= step && !isRemoval(eventAt(track, step));

class Tracks {
  #byPlace = new Map();

  constructor(tracks) {
    this.all = tracks;
    for (const track of tracks) for (const key of new Set(track.map(placeKey))) addTo(this.#byPlace, key, track);
  }

  /** The track of the node in a place at a step; or else of the last before, or the first after, to be there. */
  find(place, step) {
    const key = placeKey(place);
    const tracks = this.#byPlace.get(key) ?? [];
    const isThere = (track) => isAliveAt(track, step) && placeKey(eventAt(track, step)) === key;
    return tracks.find(isThere) ?? tracks.findLast((track) => track[0].step <= step) ?? tracks[0] ?? null;
  }

  /** The events of a track, of the other nodes that were ever in this place, and of their inlined copies. */
  story(track, place) {
    const own = new Set([track, ...(this.#byPlace.get(placeKey(place)) ?? [])]);
    const followed = new Set(own);
    for (const original of followed) for (const copy of this.#copiesOf(original)) followed.add(copy);
    const asCopy = ([first, ...rest]) => [
      { ...first, kind: "inlined", lines: first.lines.map((line) => line.replace(/^added/, "inlined")) },
      ...rest,
    ];
    const events = [...followed].flatMap((one) => (own.has(one) ? one : asCopy(one)));
    return events.filter((event) => event.lines.length).sort((a, b) => a.step - b.step);
  }

  /** A copy of a function's node has its op, and its name under the scope of the call. */
  #copiesOf(track) {
    if (track.every((event) => event.function === null)) return [];
    return this.all.filter(([first]) => {
      const original = first.kind === "added" && isAliveAt(track, first.step - 1) && eventAt(track, first.step - 1);
      return (
        original && original.function !== null && original.op === first.op && first.node.endsWith(`/${original.node}`)
      );
    });
  }
}
