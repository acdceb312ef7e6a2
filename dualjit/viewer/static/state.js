// What the page knows. Every part draws itself from this, whenever `update` changes it.

export const state = {
  overview: null, // the server's account of the session
  shown: null, // the frame on the screen: its number, picture and targets
  frame: 0, // the frame asked for
  selected: null,
  tool: "select",
  gesture: null, // a box or stroke that is being drawn
  playing: false,
  offline: false,
  layers: { masks: true, boxes: true, ids: true, trails: false },
  message: null,
};

const listeners = [];

export function onUpdate(listener) {
  listeners.push(listener);
}

export function update(changes = {}) {
  Object.assign(state, changes);
  if (state.overview) listeners.forEach((listener) => listener());
}

export function say(text, { error = false } = {}) {
  update({ message: { text, error } });
}

export const selectedLane = () => state.overview.lanes.find(({ id }) => id === state.selected);
export const selectedTarget = () => state.shown?.targets.find(({ id }) => id === state.selected);
export const nameOf = ({ id, label }) => (label ? `${id} ${label}` : `${id}`);
export const cssColour = ({ colour }) => `rgb(${colour})`;
export const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}
