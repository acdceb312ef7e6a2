// Where the picture lies on the canvas.

import { byId, clamp, state, update } from "./state.js";

const MAX_SCALE = 32;

export const canvas = byId("canvas");
let zoom = 1; // 1 shows the whole picture
let centre = null; // the image point in the middle of the canvas

/** Canvas pixels per image pixel, and the canvas position of the image's corner. */
export function placement() {
  const [height, width] = state.overview.shape;
  const { clientWidth, clientHeight } = canvas;
  const scale = zoom * Math.min(clientWidth / width, clientHeight / height);
  const [x, y] = centre ?? [width / 2, height / 2];
  return { scale, left: clientWidth / 2 - x * scale, top: clientHeight / 2 - y * scale };
}

export function toImage({ offsetX, offsetY }) {
  const { scale, left, top } = placement();
  return [(offsetX - left) / scale, (offsetY - top) / scale];
}

/** Move the picture so that its `point` lies under the pointer. */
export function hold(point, { offsetX, offsetY }) {
  const [height, width] = state.overview.shape;
  const { scale } = placement();
  centre = [
    clamp(point[0] + (canvas.clientWidth / 2 - offsetX) / scale, 0, width),
    clamp(point[1] + (canvas.clientHeight / 2 - offsetY) / scale, 0, height),
  ];
  if (zoom === 1) centre = null;
  update();
}

export function zoomBy(
  factor,
  at = { offsetX: canvas.clientWidth / 2, offsetY: canvas.clientHeight / 2 },
) {
  const point = toImage(at);
  zoom = Math.max(zoom * Math.min(factor, MAX_SCALE / placement().scale), 1);
  hold(point, at);
}

export function fit() {
  [zoom, centre] = [1, null];
  update();
}

new ResizeObserver(() => update()).observe(canvas);
