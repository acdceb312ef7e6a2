// What the pointer does on the picture, for each tool.

import { edit } from "./api.js";
import { seek } from "./player.js";
import { handles } from "./stage.js";
import { byId, onUpdate, say, selectedTarget, state, update } from "./state.js";
import { canvas, hold, placement, toImage, zoomBy } from "./viewport.js";

const REACH = 6; // canvas pixels within which a handle is hit, and a drag is only a click
// By the edges that a handle moves: 0 left, 1 top, 2 right, 3 bottom.
const RESIZE_CURSORS = {
  0: "ew",
  2: "ew",
  1: "ns",
  3: "ns",
  "0,1": "nwse",
  "2,3": "nwse",
  "0,3": "nesw",
  "2,1": "nesw",
};

const isNear = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]) * placement().scale < REACH;
const contains = ({ box }, [x, y]) => box[0] <= x && x <= box[2] && box[1] <= y && y <= box[3];
const area = ({ box }) => (box[2] - box[0]) * (box[3] - box[1]);
const upright = ([a, b, c, d]) => [Math.min(a, c), Math.min(b, d), Math.max(a, c), Math.max(b, d)];

/** Smallest first, so that a box inside another can be reached. */
function targetsAt(point) {
  return state.shown.targets
    .filter((target) => contains(target, point))
    .sort((a, b) => area(a) - area(b));
}

function handleAt(point) {
  const target = selectedTarget();
  return target && handles(target.box).find(({ x, y }) => isNear([x, y], point));
}

// A gesture has `move(point, event)` and `release(point)`, and the `box` or `points` to draw.

function panning(start, onClick = () => {}) {
  let moved = false;
  const origin = placement();
  return {
    move(point, event) {
      const pressed = [origin.left + start[0] * origin.scale, origin.top + start[1] * origin.scale];
      moved ||= Math.hypot(event.offsetX - pressed[0], event.offsetY - pressed[1]) > REACH;
      if (moved) hold(start, event);
    },
    release() {
      update({ gesture: null });
      if (!moved) onClick();
    },
  };
}

/** Drag the selected box or one of its handles. Elsewhere, a drag pans and a click selects. */
function selecting(start) {
  const [target, handle, under] = [selectedTarget(), handleAt(start), targetsAt(start)];
  // Clicking again goes on to the next of several boxes.
  const selectNext = () =>
    update({ selected: under[(under.indexOf(target) + 1) % under.length]?.id ?? null });
  if (!handle && !under.includes(target)) return panning(start, selectNext);
  const edges = handle?.edges ?? [0, 1, 2, 3];
  return {
    move(point) {
      if (!this.box && isNear(point, start)) return;
      const shift = (edge) => (edges.includes(edge) ? point[edge % 2] - start[edge % 2] : 0);
      this.box = upright(target.box.map((value, edge) => value + shift(edge)));
    },
    release() {
      if (this.box) return finish(this, "box", { box: this.box });
      update({ gesture: null });
      if (!handle) selectNext();
    },
  };
}

/** Drag a box, or click two of its corners as in CVAT. */
function boxing(start) {
  return {
    box: [...start, ...start],
    move(point) {
      this.box = upright([...start, ...point]);
    },
    async release(point) {
      if (isNear(point, start)) return;
      const { tool, overview } = state;
      if (tool === "box") return finish(this, "box", { box: this.box }, "select");
      const label = overview.lanes.at(-1)?.label ?? ""; // objects of one kind come in a row
      await finish(this, "add", { box: this.box, label }, overview.hasResult ? "select" : "add");
    },
  };
}

function stroking(start) {
  const width = Math.max(Math.round(byId("brush").value / placement().scale), 1);
  const stroke = { points: [start], width, foreground: state.tool === "paint" };
  return {
    ...stroke,
    move: (point) => stroke.points.push(point),
    release() {
      return finish(this, "stroke", stroke);
    },
  };
}

function pairing(start) {
  const other = targetsAt(start).find(({ id }) => id !== state.selected);
  return panning(start, () =>
    other ? pairWith(other.id) : say("Click inside the other target's box."),
  );
}

export const isPairing = () => ["swap", "merge"].includes(state.tool);
export const pairWith = (other) => finish(null, state.tool, { other }, "select");

/** Send the edit. What was drawn stays on the screen until the server has it. */
async function finish(gesture, action, fields, tool = state.tool) {
  if (gesture) gesture.sent = true;
  state.tool = tool;
  const answer = await edit(action, fields);
  if (state.gesture === gesture) state.gesture = null;
  update(answer ? { selected: answer.id } : {});
}

const STARTS = {
  select: selecting,
  add: boxing,
  box: boxing,
  paint: stroking,
  erase: stroking,
  swap: pairing,
  merge: pairing,
};
const underWay = () => (state.gesture?.sent ? null : state.gesture);

function showCursor(point) {
  let cursor = isPairing() ? "pointer" : "crosshair";
  if (state.tool === "select") {
    const [handle, under] = point ? [handleAt(point), targetsAt(point)] : [null, []];
    cursor = under.includes(selectedTarget()) ? "move" : under.length ? "pointer" : "default";
    if (handle) cursor = `${RESIZE_CURSORS[handle.edges]}-resize`;
  }
  canvas.style.cursor = cursor;
}

let pointer = null; // in the image

canvas.addEventListener("pointerdown", (event) => {
  if (!state.shown || underWay()) return;
  if (state.frame !== state.shown.frame) seek(state.shown.frame);
  canvas.setPointerCapture(event.pointerId);
  update({ gesture: (event.button ? panning : STARTS[state.tool])(toImage(event)) });
});

canvas.addEventListener("pointermove", (event) => {
  if (!state.shown) return;
  pointer = toImage(event);
  if (!underWay()) return showCursor(pointer);
  underWay().move(pointer, event);
  update();
});

canvas.addEventListener("pointerup", (event) => underWay()?.release(toImage(event)));
canvas.addEventListener("pointercancel", () => update({ gesture: null }));
canvas.addEventListener("contextmenu", (event) => event.preventDefault());
canvas.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    if (state.shown) zoomBy(Math.exp(-event.deltaY / 400), event);
  },
  { passive: false },
);

onUpdate(() => underWay() || showCursor(pointer));
