// The buttons, fields and dialogs around the picture.

import { OFFLINE, download, edit, post, report } from "./api.js";
import { commands, doubts, isEnabled } from "./commands.js";
import { hint, status, targetFacts } from "./guidance.js";
import { seek } from "./player.js";
import { byId, cssColour, element, onUpdate, selectedLane, state, update } from "./state.js";

const buttons = [...document.querySelectorAll("[data-command]")].map((node) => [
  node,
  commands[node.dataset.command],
]);
let labelled = null; // the target whose label is being typed

for (const [node, { keys, help, run }] of buttons) {
  node.title = keys.length ? `${help} (${keys[0]})` : help;
  if ("key" in node.dataset) node.append(element("kbd", { ariaHidden: true }, keys[0]));
  node.addEventListener("click", run);
}

for (const { keys, help } of Object.values(commands).filter(({ keys }) => keys.length)) {
  byId("keys").append(
    element("div", {}, element("dt", {}, keys.join(" or ")), element("dd", {}, help)),
  );
}

for (const option of ["detect", "backward"]) {
  byId(option).addEventListener("change", async () => {
    byId(option).blur(); // or Space would switch it back
    Object.assign(state.overview, { [option]: byId(option).checked });
    await post("options", { detect: byId("detect").checked, backward: byId("backward").checked });
  });
}

byId("label").addEventListener("focus", () => (labelled = state.selected));
byId("label").addEventListener("change", ({ target }) =>
  edit("label", { id: labelled, label: target.value }),
);
byId("frame").addEventListener("change", ({ target }) => target.value && seek(target.value - 1));
byId("message-close").addEventListener("click", () => update({ message: null }));
byId("export").addEventListener("submit", ({ submitter }) => {
  if (submitter.value) download(byId("format").value).catch(report);
});

export function fillIn({ name, folder, formats, start, stop, hasOwnDetector }) {
  document.title = `${name} - dualjit`;
  byId("name").textContent = name;
  byId("folder").textContent = folder;
  byId("length").textContent = `of ${stop}`;
  byId("detect-text").textContent = hasOwnDetector
    ? "Use this result's detections"
    : "Find moving objects by itself";
  Object.assign(byId("frame"), { min: start + 1, max: stop });
  for (const [value, title] of Object.entries(formats))
    byId("format").append(element("option", { value }, title));
}

function setUnlessTyping(id, value) {
  if (document.activeElement !== byId(id)) byId(id).value = value;
}

function drawRun({ busy, run, detect, backward, hasFirstBoxes, lanes }) {
  byId("track").hidden = busy;
  byId("stop").hidden = byId("progress").hidden = !busy;
  if (run?.progress) byId("progress").value = run.progress.done / run.progress.total;
  else byId("progress").removeAttribute("value");
  byId("status").textContent = byId("status").title = status();
  byId("detect").checked = detect;
  byId("backward").checked = backward;
  byId("first-boxes").hidden = !hasFirstBoxes || lanes.length > 0;
}

function drawTarget(lane) {
  byId("target").hidden = !lane;
  if (!lane) return;
  byId("target-colour").style.setProperty("--colour", cssColour(lane));
  byId("target-name").textContent = `Target ${lane.id}`;
  byId("target-facts").textContent = targetFacts();
  byId("brush-row").hidden = !["paint", "erase"].includes(state.tool);
  setUnlessTyping("label", lane.label ?? "");
}

function drawMessage(message) {
  byId("message").hidden = !message;
  byId("message").classList.toggle("error", Boolean(message?.error));
  byId("message-text").textContent = message?.text ?? "";
}

onUpdate(() => {
  for (const [node, command] of buttons) {
    node.disabled = !isEnabled(command);
    if (command.pressed) node.setAttribute("aria-pressed", command.pressed());
  }
  drawRun(state.overview);
  drawTarget(selectedLane());
  drawMessage(state.offline ? { text: OFFLINE, error: true } : state.message);
  byId("hint").textContent = hint();
  byId("loading").hidden = state.playing || state.frame === state.shown?.frame;
  byId("loading").textContent = `Loading frame ${state.frame + 1}…`;
  byId("play").textContent = state.playing ? "Pause" : "Play";
  byId("doubts").textContent = state.overview.hasResult
    ? `Next doubt (${doubts().length})`
    : "Next doubt";
  setUnlessTyping("frame", state.frame + 1);
});
