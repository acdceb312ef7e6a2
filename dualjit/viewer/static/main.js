// Starts the page, and keeps the address and the selection in step with the session.

import { poll } from "./api.js";
import { fillIn } from "./panels.js";
import { clamp, onUpdate, say, selectedLane, state, update } from "./state.js";
import "./timeline.js";

let started = false;
let lastTrouble = "";

function start(overview) {
  started = true;
  fillIn(overview);
  const frame = clamp((parseInt(location.hash.slice(1)) || 1) - 1, overview.start, overview.stop - 1);
  update({ frame, tool: overview.lanes.length ? "select" : "add" });
}

function tellOfTrouble(run) {
  const trouble = run?.error || run?.warnings.join(" ") || "";
  const isNew = trouble && trouble !== lastTrouble;
  lastTrouble = trouble;
  if (isNew) say(trouble, { error: Boolean(run.error) });
}

let addressTimer;

onUpdate(() => {
  if (!started) return start(state.overview);
  tellOfTrouble(state.overview.run);
  if (!selectedLane() && !["select", "add"].includes(state.tool)) update({ tool: "select" });
  // So that a reload comes back to this frame. Browsers limit how often an address may change.
  addressTimer ??= setTimeout(() => {
    history.replaceState(null, "", `#${state.frame + 1}`);
    addressTimer = null;
  }, 400);
});

poll();
