// Every number and sentence comes from Python. This script only shows step k of them.
"use strict";
const byId = (id) => document.getElementById(id);
const steps = JSON.parse(byId("data").textContent);
const stage = byId("stage");
const svg = stage.querySelector("svg");

// A box's last four texts are "data", its number, "grad" and its number.
const boxes = [...svg.querySelectorAll('.node[id^="n"]')].map((group) => {
  const [, data, , grad] = [...group.querySelectorAll("text")].slice(-4);
  return { group, data, grad, value: data.textContent, shape: group.firstElementChild };
});

// ---- Stepping

let current = 0;
let timer = null;

function show(k) {
  current = Math.max(0, Math.min(k, steps.length - 1));
  const step = steps[current];
  const past = steps.slice(0, current + 1);
  const known = new Set(past.flatMap((s) => s.data ?? []));
  const grads = Object.assign({}, ...past.map((s) => s.grad));
  for (const box of boxes) {
    const id = box.group.id;
    const [grad, colour] = grads[id] ?? ["·", "white"];
    box.data.textContent = known.has(id) ? box.value : "·";
    box.grad.textContent = grad;
    box.shape.setAttribute("fill", colour);
    box.group.classList.toggle("waiting", !known.has(id) && id !== step.box);
    box.group.classList.toggle("lit", id === step.box);
  }
  for (const edge of svg.querySelectorAll(".edge")) {
    const [tail, head] = edge.id.split("-");
    const isConstant = tail.startsWith("c"); // it gives a value, and takes no gradient
    const isUsed = isConstant ? step.data : step.from?.includes(tail);
    edge.classList.toggle("lit", head === step.box && Boolean(isUsed));
  }
  byId("title").textContent = step.title;
  byId("lines").replaceChildren();
  for (const line of step.lines) {
    byId("lines").appendChild(document.createElement("li")).textContent = line;
  }
  byId("story").scrollTop = 0;
  byId("slider").value = current;
  byId("count").textContent = `${current} / ${steps.length - 1}`;
  for (const id of ["first", "previous"]) byId(id).ariaDisabled = current === 0;
  for (const id of ["next", "last"]) byId(id).ariaDisabled = current === steps.length - 1;
  // The node comes last, so it wins where its operands do not fit beside it.
  if (step.box) for (const id of [...(step.from ?? []), step.box]) bringIntoView(byId(id));
}

function pause() {
  clearInterval(timer);
  timer = null;
  byId("play").textContent = "Play";
}

function go(k) {
  pause();
  show(k);
}

function play() {
  if (timer) return pause();
  const tick = () => {
    show((current + 1) % steps.length);
    if (current === steps.length - 1) pause();
  };
  byId("play").textContent = "Pause";
  timer = setInterval(tick, 1400);
  tick();
}

// ---- Pan and zoom

const { width, height } = svg.viewBox.baseVal;
const view = { x: 0, y: 0, scale: 1 };
const fittingScale = () => Math.min(stage.clientWidth / width, stage.clientHeight / height, 1.8);

function pan(dx, dy) {
  view.x += dx;
  view.y += dy;
  svg.style.transform = `translate(${view.x}px, ${view.y}px) scale(${view.scale})`;
}

function zoom(factor, x = stage.clientWidth / 2, y = stage.clientHeight / 2) {
  const scale = Math.max(fittingScale() / 2, Math.min(view.scale * factor, 6));
  const growth = scale / view.scale - 1;
  view.scale = scale;
  pan((view.x - x) * growth, (view.y - y) * growth);
}

function fit(leastScale = 0) {
  view.scale = Math.max(fittingScale(), leastScale);
  view.x = Math.max(0, (stage.clientWidth - width * view.scale) / 2);
  view.y = (stage.clientHeight - height * view.scale) / 2;
  pan(0, 0);
}

function bringIntoView(element) {
  const box = element.getBoundingClientRect();
  const frame = stage.getBoundingClientRect();
  const margin = 8;
  const shift = (low, high, size) => Math.max(margin - low, Math.min(0, size - margin - high));
  pan(shift(box.left, box.right, frame.width), shift(box.top, box.bottom, frame.height));
}

const pointers = new Map();
stage.onpointerdown = (event) => {
  stage.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, event);
};
stage.onpointerup = stage.onpointercancel = (event) => pointers.delete(event.pointerId);
stage.onpointermove = (event) => {
  const before = pointers.get(event.pointerId);
  if (!before) return;
  const other = [...pointers.values()].find((pointer) => pointer !== before);
  const gap = (pointer) => Math.hypot(pointer.x - other.x, pointer.y - other.y) || 1;
  if (other) zoom(gap(event) / gap(before), other.x, other.y);
  else pan(event.x - before.x, event.y - before.y);
  pointers.set(event.pointerId, event);
};
stage.onwheel = (event) => {
  if (window !== parent && !document.hasFocus()) return; // let a notebook scroll past
  event.preventDefault();
  zoom(Math.exp(-event.deltaY / 400), event.x, event.y);
};

// ---- Buttons and keys

const controls = [
  ["first", "Home", () => go(0)],
  ["previous", "ArrowLeft", () => go(current - 1)],
  ["play", " ", play],
  ["next", "ArrowRight", () => go(current + 1)],
  ["last", "End", () => go(steps.length)],
  ["zoom-out", "-", () => zoom(0.8)],
  ["zoom-in", "+", () => zoom(1.25)],
  ["fit", "0", () => fit()],
];
for (const [id, , action] of controls) byId(id).onclick = action;
document.onkeydown = (event) => {
  const control = controls.find(([, key]) => key === event.key);
  const pressesButton = event.key === " " && event.target.matches("button");
  if (!control || pressesButton || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  control[2]();
};
byId("slider").max = steps.length - 1;
byId("slider").oninput = (event) => go(Number(event.target.value));

svg.setAttribute("width", width);
svg.setAttribute("height", height);
// On a small screen the text stays readable, and the view follows the steps.
new ResizeObserver(() => {
  fit(fittingScale() < 0.7 ? 0.85 : 0);
  show(current);
}).observe(stage);
show(0);
