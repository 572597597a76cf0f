// The dialog in which the user moves the disc's box. It lies over the page, so arriving results cannot shift it.

import { placeBox } from "./box.js";
import { byId, say } from "./dom.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const GROWTH = { "+": 1.05, "=": 1.05, "-": 1 / 1.05 };
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

const dialog = byId("editor");
const stage = dialog.querySelector(".stage");
const box = dialog.querySelector(".box");
const slider = dialog.querySelector(".size");
const run = dialog.querySelector(".primary");

let photograph = null;
let disc = null;
/** While the box is dragged, the offset from the pointer to its centre. */
let grip = null;

/** `onDone` gets the new box, unless the user cancels. With no `earlier` box, one starts in the middle. */
export function editBox(name, shown, earlier, onDone) {
  photograph = shown;
  const side = 15 * unit();
  disc = { ...(earlier ?? { cx: shown.width / 2, cy: shown.height / 2, width: side, height: side }) };
  say(dialog.querySelector(".subject"), name);
  run.onclick = () => {
    dialog.close();
    onDone(disc);
  };
  draw();
  dialog.showModal();
  box.focus({ preventScroll: true });
}

/** A hundredth of the picture's shorter side. */
function unit() {
  return Math.min(photograph.width, photograph.height) / 100;
}

function size() {
  return (disc.width + disc.height) / 2 / unit();
}

function draw() {
  placeBox(stage, photograph, disc);
  slider.value = size();
}

function moveTo(x, y) {
  disc.cx = clamp(x, 0, photograph.width);
  disc.cy = clamp(y, 0, photograph.height);
  draw();
}

function resizeTo(wanted) {
  const factor = clamp(wanted, Number(slider.min), Number(slider.max)) / size();
  disc.width *= factor;
  disc.height *= factor;
  draw();
}

function pointAt(event) {
  const { left, top, width, height } = stage.getBoundingClientRect();
  return {
    x: ((event.clientX - left) / width) * photograph.width,
    y: ((event.clientY - top) / height) * photograph.height,
  };
}

function drag(event) {
  if (!grip) return;
  const { x, y } = pointAt(event);
  moveTo(x + grip.x, y + grip.y);
}

stage.addEventListener("pointerdown", (event) => {
  const { x, y } = pointAt(event);
  grip = event.target === box ? { x: disc.cx - x, y: disc.cy - y } : { x: 0, y: 0 };
  stage.setPointerCapture(event.pointerId);
  event.preventDefault();
  box.focus({ preventScroll: true });
  drag(event);
});
stage.addEventListener("pointermove", drag);
stage.addEventListener("lostpointercapture", () => (grip = null));
slider.addEventListener("input", () => resizeTo(slider.valueAsNumber));

box.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key in ARROWS) {
    const step = unit() * (event.shiftKey ? 5 : 0.5);
    const [across, down] = ARROWS[event.key];
    moveTo(disc.cx + across * step, disc.cy + down * step);
  } else if (event.key in GROWTH) {
    resizeTo(size() * GROWTH[event.key]);
  } else if (event.key === "Enter") {
    run.click();
  } else {
    return;
  }
  event.preventDefault();
});
