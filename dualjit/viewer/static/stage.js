// Draws the frame, its targets, and whatever is being drawn on it.

import { cssColour, nameOf, onUpdate, selectedTarget, state } from "./state.js";
import { canvas, placement } from "./viewport.js";

const MASK_OPACITY = 0.4;
const STALE_OPACITY = 0.5;
const STROKES = { foreground: [60, 255, 120], background: [255, 70, 70] };
const TAG_HEIGHT = 16;
const MAX_TAG_LETTERS = 24;

const pen = canvas.getContext("2d");
const stencils = new WeakMap();

/** The eight points at which a box can be resized, each with the edges that it moves. */
export function handles([left, top, right, bottom]) {
  const xs = [
    [left, [0]],
    [(left + right) / 2, []],
    [right, [2]],
  ];
  const ys = [
    [top, [1]],
    [(top + bottom) / 2, []],
    [bottom, [3]],
  ];
  const all = xs.flatMap(([x, across]) =>
    ys.map(([y, down]) => ({ x, y, edges: [...across, ...down] })),
  );
  return all.filter(({ edges }) => edges.length);
}

function draw() {
  if (!state.shown) return;
  const { picture, targets, fresh } = state.shown;
  const { layers, gesture } = state;
  const { scale, left, top } = placement();
  const ratio = devicePixelRatio;
  canvas.width = canvas.clientWidth * ratio;
  canvas.height = canvas.clientHeight * ratio;
  pen.setTransform(scale * ratio, 0, 0, scale * ratio, left * ratio, top * ratio);
  pen.imageSmoothingEnabled = scale < 4;
  pen.lineJoin = pen.lineCap = "round";
  pen.drawImage(picture, 0, 0);

  for (const target of targets) {
    pen.globalAlpha = MASK_OPACITY * (fresh ? 1 : STALE_OPACITY);
    if (layers.masks) drawMask(target.mask, target.colour);
  }
  for (const target of targets) {
    const selected = target.id === state.selected;
    pen.globalAlpha = fresh || target.keyframe ? 1 : STALE_OPACITY;
    if (layers.trails) drawLine(target.trail, cssColour(target), 2 / scale);
    if (selected && gesture?.box && state.tool !== "add") continue;
    const hidden = target.keyframe ? target.keyframe === "hidden" : target.kind === "hidden";
    if (layers.boxes || selected)
      drawBox(target.box, cssColour(target), selected ? 2.5 : 1.5, hidden);
    if (layers.ids) drawTag(target);
  }
  pen.globalAlpha = 1;
  drawSelection(selectedTarget());
  if (gesture?.box) drawBox(gesture.box, "white", 1.5, false);
  if (gesture?.points) {
    const colour = gesture.foreground ? STROKES.foreground : STROKES.background;
    drawLine(gesture.points, cssColour({ colour }), gesture.width);
  }
  canvas.dataset.frame = state.shown.frame + 1;
}

function drawSelection(target) {
  if (!target) return;
  pen.globalAlpha = 0.6;
  for (const [name, colour] of Object.entries(STROKES)) drawMask(target[name], colour);
  pen.globalAlpha = 1;
  if (state.tool !== "select" || state.gesture) return;
  const side = 6 / placement().scale;
  pen.fillStyle = "white";
  for (const { x, y } of handles(target.box)) pen.fillRect(x - side / 2, y - side / 2, side, side);
}

function drawMask(mask, colour) {
  if (!mask) return;
  const [left, top, right, bottom] = mask.box;
  if (!stencils.has(mask)) {
    const image = new ImageData(right - left, bottom - top);
    const [pixel] = new Uint32Array(Uint8Array.of(...colour, 255).buffer);
    const pixels = new Uint32Array(image.data.buffer);
    let at = 0;
    mask.runs.forEach((length, run) => pixels.fill(run % 2 ? pixel : 0, at, (at += length)));
    const stencil = new OffscreenCanvas(image.width, image.height);
    stencil.getContext("2d").putImageData(image, 0, 0);
    stencils.set(mask, stencil);
  }
  pen.drawImage(stencils.get(mask), left, top);
}

function drawBox([left, top, right, bottom], colour, width, dashed) {
  const { scale } = placement();
  pen.strokeStyle = colour;
  pen.lineWidth = width / scale;
  pen.setLineDash(dashed ? [5 / scale, 6 / scale] : []);
  pen.strokeRect(left, top, right - left, bottom - top);
  pen.setLineDash([]);
}

function drawLine(points, colour, width) {
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.beginPath();
  for (const point of [...points.slice(0, 1), ...points]) pen.lineTo(...point);
  pen.stroke();
}

function drawTag(target) {
  const { scale, left, top } = placement();
  const mark = target.keyframe ? " ◆" : target.kind === "doubtful" ? " ?" : "";
  const text = nameOf(target).slice(0, MAX_TAG_LETTERS) + mark;
  const x = left + target.box[0] * scale;
  const y = Math.max(top + target.box[1] * scale, top + TAG_HEIGHT);
  pen.save();
  pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  pen.font = "600 12px system-ui, sans-serif";
  pen.fillStyle = cssColour(target);
  pen.fillRect(x - 1, y - TAG_HEIGHT, pen.measureText(text).width + 8, TAG_HEIGHT);
  pen.fillStyle = "black";
  pen.fillText(text, x + 3, y - 4);
  pen.restore();
}

onUpdate(draw);
