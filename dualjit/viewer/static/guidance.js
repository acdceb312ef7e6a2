// The sentences that say what is going on, and what to do next.

import { selectedLane, selectedTarget, state } from "./state.js";

const count = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share) => `${Math.round(100 * share)}%`;

export function status() {
  const { busy, done, run, hasResult, lanes, freshUntil, start, stop } = state.overview;
  if (busy && run.stopping) return "Stopping…";
  if (busy && !run.progress) return run.remark.startsWith("Compiling") ? run.remark : "Starting…";
  if (busy && run.progress.direction === "backward") return "Tracking backwards…";
  if (busy) return `Tracking: frame ${start + run.progress.done} of ${stop}`;
  if (done)
    return `Tracked and saved: ${count(lanes.length, "target")} in ${count(stop - start, "frame")}`;
  if (run?.error) return "Tracking failed. Mend the cause, then press Track.";
  if (hasResult && freshUntil < stop)
    return `Stopped after frame ${freshUntil}. Press Track to go on.`;
  return hasResult ? "The result is not up to date. Press Track." : "Not tracked yet";
}

export function hint() {
  const { overview, selected, tool, shown } = state;
  const { lanes, hasResult, detect, busy, backward } = overview;
  const byTool = {
    box: `Drag a new box around the whole of target ${selected}, hidden parts too.`,
    paint: `Paint over what belongs to target ${selected}. Esc when you are done.`,
    erase: `Paint over what is not part of target ${selected}. Esc when you are done.`,
    swap: `Click the target that should trade ids with ${selected} from this frame on.`,
    merge: `Click the target, or its lane, that is the same object as ${selected}. The older id stays.`,
  };
  if (tool in byTool) return byTool[tool];
  if (!hasResult && !busy) {
    if (detect)
      return "Press Track to find and follow whatever moves. The camera must stand still.";
    if (lanes.length) return "Draw more boxes, in this frame or any other. Then press Track.";
    if (tool === "add")
      return "Drag a box around each object to follow, or tick “Find moving objects by itself”.";
  }
  if (tool === "add") return "Drag a box around the new target.";
  if (shown && !shown.fresh && busy)
    return "Tracking has not reached this frame yet. You can go on editing.";
  if (!lanes.length)
    return "There are no targets. Choose New target, and drag a box around an object.";
  if (shown && !shown.fresh) return "This frame is not tracked yet. Press Track.";
  if (!selectedLane())
    return "Play to review, or press U for the next doubtful moment. Click a target to correct it.";
  if (selectedTarget())
    return "Drag the box or its handles to correct it. Tracking follows by itself.";
  const isEarly = !backward && selectedLane().keyframes[0]?.[0] > state.frame;
  return `Target ${selected} is not in this frame. If it should be, ${isEarly ? "tick “Track backwards too” or " : ""}use Redraw box.`;
}

export function targetFacts() {
  const target = selectedTarget();
  if (!target) return "Not in this frame";
  if (target.confidence === null) return "Not tracked yet";
  return `Confidence ${percent(target.confidence)}, ${percent(target.visibility)} in view`;
}
