// Starts the page, and keeps the address and the selection in step with the session.

import { poll } from "./api.js";
import "./gestures.js";
import { fillIn } from "./panels.js";
import "./stage.js";
import { clamp, onUpdate, say, selectedLane, state, update } from "./state.js";
import "./timeline.js";

let opened = null;
let lastTrouble = "";
let addressTimer = null;

function start(overview) {
  opened = overview;
  fillIn(overview);
  const inAddress = parseInt(location.hash.slice(1)) || 1;
  const frame = clamp(inAddress - 1, overview.start, overview.stop - 1);
  update({ frame, tool: overview.lanes.length ? "select" : "add" });
}

function tellOfTrouble(run) {
  const trouble = run?.error || run?.warnings.join(" ") || "";
  const isNew = trouble && trouble !== lastTrouble;
  lastTrouble = trouble;
  if (isNew) say(trouble, { error: Boolean(run.error) });
}

/** So that a reload comes back to this frame. Browsers limit how often an address may change. */
function noteFrameInAddress() {
  addressTimer ??= setTimeout(() => {
    history.replaceState(null, "", `#${state.frame + 1}`);
    addressTimer = null;
  }, 400);
}

onUpdate(() => {
  if (!opened) return start(state.overview);
  // A new server on this port may have other work open.
  if (["name", "folder", "stop"].some((key) => state.overview[key] !== opened[key]))
    return location.reload();
  tellOfTrouble(state.overview.run);
  if (!selectedLane() && !["select", "add"].includes(state.tool)) update({ tool: "select" });
  noteFrameInAddress();
});

poll();
