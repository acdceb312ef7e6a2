// One lane per target: its life, its keyframes, and where it is hidden or uncertain.

import { isPairing, pairWith } from "./gestures.js";
import { seek } from "./player.js";
import { byId, cssColour, element, nameOf, onUpdate, state, update } from "./state.js";

const SNAP = 5; // pixels within which a click goes to a keyframe

let rows = new Map(); // by id: the lane's element, and what it was built from
let drawnOverview = null;
let drawnSelection = null;

const firstFrame = ({ keyframes, spans }) =>
  Math.min(keyframes[0]?.[0] ?? Infinity, spans[0]?.[0] ?? Infinity);

function share(frames) {
  return `${(100 * frames) / (state.overview.stop - state.overview.start)}%`;
}

function mark(className, frame, length) {
  const node = element("i", { className });
  node.style.left = share(frame - state.overview.start);
  if (length) node.style.width = share(length);
  return node;
}

function buildLane(lane) {
  const bar = element("div", { className: "bar" });
  for (const [start, stop, kind] of lane.spans)
    bar.append(mark(`span ${kind}`, start, stop - start));
  for (const [frame, kind] of lane.keyframes)
    bar.append(mark(kind === "end" ? "key end" : "key", frame + 0.5));
  const name = element("span", {}, element("i", { className: "dot" }), nameOf(lane));
  const node = element("div", { className: "lane" }, name, bar);
  node.style.setProperty("--colour", cssColour(lane));
  node.dataset.id = lane.id;
  return node;
}

/** At most ten round numbers, none so near the end that it would be cut off. */
function buildRuler({ start, stop }) {
  const power = 10 ** Math.floor(Math.log10(Math.max((stop - start) / 10, 1)));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power * 10 >= stop - start);
  const first = Math.ceil((start + 1) / step) * step;
  for (let number = first; number < stop - step / 4; number += step) {
    byId("ticks").append(Object.assign(mark("", number - 0.5), { textContent: number }));
  }
}

function draw() {
  const { overview, selected } = state;
  if (!drawnOverview) buildRuler(overview);
  if (overview !== drawnOverview) {
    const lanes = overview.lanes.toSorted((a, b) => firstFrame(a) - firstFrame(b));
    rows = new Map(
      lanes.map((lane) => {
        const [old, content] = [rows.get(lane.id), JSON.stringify(lane)];
        return [lane.id, old?.content === content ? old : { content, node: buildLane(lane) }];
      }),
    );
    byId("lanes").replaceChildren(...[...rows.values()].map(({ node }) => node));
    byId("stale").style.left = share(
      (overview.hasResult ? overview.freshUntil : overview.stop) - overview.start,
    );
  }
  for (const [id, { node }] of rows) node.classList.toggle("selected", id === selected);
  if (selected !== drawnSelection) rows.get(selected)?.node.scrollIntoView({ block: "nearest" });
  byId("playhead").style.left = share(state.frame + 0.5 - overview.start);
  [drawnOverview, drawnSelection] = [overview, selected];
}

/** Go to the frame under the pointer, or to one of `keyframes` if it is that near. */
function scrub({ clientX }, keyframes = []) {
  const { left, width } = byId("ticks").getBoundingClientRect();
  const perPixel = (state.overview.stop - state.overview.start) / width;
  const at = state.overview.start + (clientX - left) * perPixel - 0.5;
  const [nearest] = keyframes
    .map(([frame]) => frame)
    .sort((a, b) => Math.abs(a - at) - Math.abs(b - at));
  seek(Math.abs(nearest - at) < SNAP * perPixel ? nearest : at);
}

const sheet = byId("sheet");

sheet.addEventListener("pointerdown", (event) => {
  if (!state.overview || event.button) return;
  const clicked = event.target.closest(".lane")?.dataset.id;
  const lane = state.overview.lanes.find(({ id }) => `${id}` === clicked);
  if (lane && isPairing()) return pairWith(lane.id);
  if (lane) update({ selected: lane.id });
  if (event.clientX < byId("ticks").getBoundingClientRect().left) return;
  sheet.setPointerCapture(event.pointerId);
  scrub(event, lane?.keyframes);
});

sheet.addEventListener(
  "pointermove",
  (event) => sheet.hasPointerCapture(event.pointerId) && scrub(event),
);

onUpdate(draw);
