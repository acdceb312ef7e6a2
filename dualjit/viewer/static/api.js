// Talking to the server.

import { element, say, state, update } from "./state.js";

export const OFFLINE = "The server does not answer. Your edits are saved: run dualjit view again.";
const BUSY_POLL_MS = 120;
const IDLE_POLL_MS = 1000;

export async function request(path, options) {
  const response = await fetch(`api/${path}`, options).catch(() => {
    throw new Error(OFFLINE);
  });
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Error(detail ?? "The server failed. Its terminal says why.");
}

export const report = (error) => say(error.message, { error: true });

let timer;
let queue = Promise.resolve();

/** Calls take turns, so that edits arrive in order and an old overview never replaces a new one. */
const inTurn = (call) => (queue = queue.then(call).catch(report));

export const poll = () => inTurn(fetchOverview);

async function fetchOverview() {
  try {
    const since = state.overview ? `?since=${state.overview.revision}` : "";
    const overview = await (await request(`overview${since}`)).json();
    if (overview || state.offline) update({ overview: overview ?? state.overview, offline: false });
  } catch {
    update({ offline: true });
  }
  clearTimeout(timer);
  timer = setTimeout(poll, state.overview?.busy ? BUSY_POLL_MS : IDLE_POLL_MS);
}

/** Gives the server's answer, or nothing if it refused. */
export function post(path, body = {}) {
  return inTurn(async () => {
    const headers = { "Content-Type": "application/json" };
    const response = await request(path, { method: "POST", headers, body: JSON.stringify(body) });
    state.message = null;
    await fetchOverview();
    return response.json();
  });
}

/** Edit the selected target in the frame on the screen. */
export async function edit(action, fields = {}) {
  const id = state.selected ?? undefined;
  const answer = await post("edit", { action, frame: state.shown.frame, id, ...fields });
  if (answer?.notice) say(answer.notice);
  return answer;
}

export async function download(format) {
  say("Preparing the export…");
  const response = await request(`export/${format}`, { method: "POST" });
  const { name, notices } = JSON.parse(response.headers.get("X-Export"));
  const href = URL.createObjectURL(await response.blob());
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  say([`Exported ${name}`, ...notices].join(". "));
}
