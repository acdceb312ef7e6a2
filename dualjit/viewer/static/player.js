// Keeps the frame on the screen in step with the one asked for. A picture and its targets are
// always swapped in together.

import { report, request } from "./api.js";
import { clamp, onUpdate, state, update } from "./state.js";

const KEPT_PICTURES = 12;
const AHEAD = 3; // pictures fetched early, while playing

const pictures = new Map(); // by frame, least recently used first: the promise of a bitmap
let loading = false;
let attempted = ""; // the frame and revision last fetched, so that a failure is not repeated
let due = 0; // when the frame on the screen was to appear, while playing

function fetchPicture(frame) {
  const blob = request(`pictures/${frame}`).then((response) => response.blob());
  const bitmap = blob.then(createImageBitmap);
  bitmap.catch(() => pictures.delete(frame));
  return bitmap;
}

function dropOldestPicture() {
  const [[frame, bitmap]] = pictures;
  pictures.delete(frame);
  bitmap.then((image) => image !== state.shown?.picture && image.close()).catch(() => {});
}

function picture(frame) {
  const bitmap = pictures.get(frame) ?? fetchPicture(frame);
  pictures.delete(frame); // to move it to the end
  pictures.set(frame, bitmap);
  if (pictures.size > KEPT_PICTURES) dropOldestPicture();
  return bitmap;
}

export function seek(frame) {
  const { start, stop } = state.overview;
  frame = clamp(Math.round(frame), start, stop - 1);
  update({ frame, playing: false, gesture: null, message: null });
}

export function togglePlay() {
  const { start, stop } = state.overview;
  if (state.playing) return seek(state.shown.frame);
  due = performance.now();
  update({ playing: true, message: null, frame: state.frame + 1 < stop ? state.frame + 1 : start });
}

async function load() {
  const { frame, overview } = state;
  const wanted = `${frame} ${overview.revision} ${state.offline}`;
  if (loading || wanted === attempted) return;
  [loading, attempted] = [true, wanted];
  let changes = {};
  try {
    const targets = request(`frames/${frame}`).then((response) => response.json());
    const [view, bitmap] = await Promise.all([targets, picture(frame)]);
    changes = { shown: { ...view, picture: bitmap } };
    if (state.playing) await waitForTurn(frame);
    const pausedMeanwhile = frame !== state.frame && state.shown?.frame === state.frame;
    if (state.playing && frame + 1 < overview.stop) changes.frame = frame + 1;
    else if (state.playing) changes.playing = false;
    else if (pausedMeanwhile) changes = {};
  } catch (error) {
    changes = { playing: false };
    report(error);
  }
  loading = false;
  update(changes);
}

async function waitForTurn(frame) {
  const { fps, stop } = state.overview;
  for (let next = frame + 1; next <= frame + AHEAD && next < stop; next++) picture(next);
  due = Math.max(due + 1000 / fps, performance.now());
  await new Promise((resolve) => setTimeout(resolve, due - performance.now()));
}

onUpdate(load);
