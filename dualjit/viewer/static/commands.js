// Everything that a button or a key can do. The help panel is made from this list.
// Where CVAT has a key for something, it is the first one here.

import { edit, post } from "./api.js";
import { seek, togglePlay } from "./player.js";
import { byId, nameOf, say, selectedLane, selectedTarget, state, update } from "./state.js";
import { fit, zoomBy } from "./viewport.js";

const hasLane = () => Boolean(selectedLane());
const isHere = () => Boolean(selectedTarget());
const canTrack = () => !state.overview.busy && !state.overview.done;
const keyframeHere = () =>
  selectedLane()?.keyframes.find(([frame]) => frame === state.shown?.frame)?.[1];

const step = (frames) => ({ run: () => seek(state.frame + frames), repeats: true });

const tool = (name, enabled) => ({
  run: () => update({ tool: state.tool === name ? "select" : name, gesture: null, message: null }),
  pressed: () => state.tool === name,
  enabled,
});

const layer = (name) => ({
  help: `Show ${name}`,
  run: () => update({ layers: { ...state.layers, [name]: !state.layers[name] } }),
  pressed: () => state.layers[name],
});

/** In order of frame, and of id within a frame. */
export function doubts() {
  const all = state.overview.lanes.flatMap((lane) =>
    lane.doubts.map(([frame, why]) => ({ frame, lane, why })),
  );
  return all.sort((a, b) => a.frame - b.frame);
}

function goToDoubt(direction) {
  const isAhead = ({ frame, lane }) =>
    direction * (frame - state.frame || lane.id - (state.selected ?? -1)) > 0;
  const doubt = doubts()
    .filter(isAhead)
    .at(direction > 0 ? 0 : -1);
  if (!doubt)
    return say(`There is nothing doubtful ${direction > 0 ? "after" : "before"} this frame.`);
  seek(doubt.frame);
  update({ selected: doubt.lane.id, tool: "select" });
  say(`Target ${nameOf(doubt.lane)} ${doubt.why} here.`);
}

function goToKeyframe(direction) {
  const ahead = selectedLane().keyframes.filter(([frame]) => direction * (frame - state.frame) > 0);
  if (ahead.length) seek(ahead.at(direction > 0 ? 0 : -1)[0]);
}

function selectNeighbour(direction) {
  const ids = state.shown.targets.map(({ id }) => id);
  const place = ids.indexOf(state.selected);
  const next = place >= 0 ? place + direction : direction > 0 ? 0 : -1;
  update({ selected: ids.at(next % ids.length) ?? null });
}

function track() {
  update({ tool: "select", gesture: null });
  post("track");
}

function cancel() {
  const idle = state.tool === "select" && !state.gesture;
  update({ tool: "select", gesture: null, message: null, selected: idle ? null : state.selected });
}

// A command has `keys`, `help` and `run`. It may have `enabled`, `pressed` for a button that stays
// down, and `repeats` if holding its key runs it again.
export const commands = {
  play: { keys: ["Space"], help: "Play or pause", run: togglePlay },
  next: { keys: ["F", "→"], help: "Next frame", ...step(1) },
  previous: { keys: ["D", "←"], help: "Previous frame", ...step(-1) },
  forward: { keys: ["V"], help: "Ten frames on", ...step(10) },
  back: { keys: ["C"], help: "Ten frames back", ...step(-10) },
  nextDoubt: {
    keys: ["U"],
    help: "Next doubtful moment",
    run: () => goToDoubt(1),
    enabled: () => state.overview.hasResult,
  },
  previousDoubt: { keys: ["Shift+U"], help: "Previous doubtful moment", run: () => goToDoubt(-1) },
  nextKeyframe: {
    keys: ["R"],
    help: "The target's next keyframe",
    run: () => goToKeyframe(1),
    enabled: hasLane,
  },
  previousKeyframe: {
    keys: ["E"],
    help: "The target's previous keyframe",
    run: () => goToKeyframe(-1),
    enabled: hasLane,
  },
  nextTarget: { keys: ["↓"], help: "Select the next target", run: () => selectNeighbour(1) },
  previousTarget: {
    keys: ["↑"],
    help: "Select the previous target",
    run: () => selectNeighbour(-1),
  },
  zoomIn: { keys: ["+", "="], help: "Zoom in", run: () => zoomBy(1.4), repeats: true },
  zoomOut: { keys: ["-"], help: "Zoom out", run: () => zoomBy(1 / 1.4), repeats: true },
  fit: { keys: ["0"], help: "Fit the picture", run: fit },
  masks: { keys: ["1"], ...layer("masks") },
  boxes: { keys: ["2"], ...layer("boxes") },
  ids: { keys: ["3"], ...layer("ids") },
  trails: { keys: ["4"], ...layer("trails") },
  select: {
    keys: ["Esc"],
    help: "Cancel, and go back to selecting",
    ...tool("select"),
    run: cancel,
  },
  add: { keys: ["N"], help: "Draw a new target", ...tool("add") },
  label: {
    keys: ["L"],
    help: "Type the target's label",
    run: () => byId("label").select(),
    enabled: hasLane,
  },
  box: { keys: ["B", "Shift+N"], help: "Redraw the target's box", ...tool("box", hasLane) },
  pin: {
    keys: ["K"],
    help: "Keep this box as a keyframe, or drop it",
    run: () => edit("pin"),
    enabled: () => isHere() || Boolean(keyframeHere()),
    pressed: () => Boolean(keyframeHere()),
  },
  paint: { keys: ["A"], help: "Paint what belongs to the target", ...tool("paint", isHere) },
  erase: { keys: ["X"], help: "Paint what does not belong to it", ...tool("erase", isHere) },
  swap: { keys: ["S"], help: "Swap two ids from this frame on", ...tool("swap", isHere) },
  merge: { keys: ["M"], help: "Merge two ids from this frame on", ...tool("merge", hasLane) },
  hide: {
    keys: ["Q"],
    help: "The target is hidden here",
    run: () => edit("hide"),
    enabled: isHere,
    pressed: () => keyframeHere() === "hidden",
  },
  end: {
    keys: ["O"],
    help: "The target is gone from this frame on",
    run: () => edit("end"),
    enabled: hasLane,
  },
  delete: {
    keys: ["Del", "Backspace"],
    help: "Delete the target in all frames",
    run: () => edit("delete"),
    enabled: hasLane,
  },
  track: { keys: ["T"], help: "Track", run: track, enabled: canTrack },
  stop: {
    keys: ["Shift+T"],
    help: "Stop tracking",
    run: () => post("stop"),
    enabled: () => state.overview.busy,
  },
  undo: {
    keys: ["Ctrl+Z"],
    help: "Undo",
    run: () => post("undo"),
    enabled: () => state.overview.canUndo,
  },
  redo: {
    keys: ["Ctrl+Shift+Z", "Ctrl+Y"],
    help: "Redo",
    run: () => post("redo"),
    enabled: () => state.overview.canRedo,
  },
  save: {
    keys: ["Ctrl+S"],
    help: "Show where edits are saved",
    run: () => say(`Every edit is saved in ${state.overview.folder}.`),
  },
  help: { keys: ["F1", "?"], help: "This help", run: () => byId("help").showModal() },
  firstBoxes: {
    keys: [],
    help: "Start from the sequence's own first boxes",
    run: () => post("load_first_boxes").then(cancel),
  },
  export: {
    keys: [],
    help: "Download the result, once tracking has finished or is stopped",
    run: () => byId("export").showModal(),
    enabled: () => state.overview.hasResult && !state.overview.busy,
  },
};

const KEY_NAMES = {
  " ": "Space",
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  Escape: "Esc",
  Delete: "Del",
};

function keyName({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  const isLetter = /^[a-z]$/i.test(key);
  const modifiers = [
    (ctrlKey || metaKey) && "Ctrl",
    altKey && "Alt",
    isLetter && shiftKey && "Shift",
  ];
  return [
    ...modifiers.filter(Boolean),
    KEY_NAMES[key] ?? (isLetter ? key.toUpperCase() : key),
  ].join("+");
}

export const isEnabled = (command) => Boolean(state.shown) && (command.enabled?.() ?? true);

addEventListener("keydown", (event) => {
  if (document.querySelector("dialog[open]")) return;
  if (event.target.matches("#label, #frame")) {
    if (["Enter", "Escape"].includes(event.key)) event.target.blur();
    return;
  }
  if (event.key === " " && event.target.matches("input:focus-visible")) return;
  const command = Object.values(commands).find(({ keys }) => keys.includes(keyName(event)));
  if (!command) return;
  event.preventDefault();
  if (isEnabled(command) && (command.repeats || !event.repeat)) command.run();
});
