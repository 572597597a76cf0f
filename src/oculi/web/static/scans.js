// The B-scans of a volume, one at a time.

import { make } from "./dom.js";

/** Let the figure's slider, and the wheel over its picture, go through `scans`. `onShow` gets each position. */
function browse(figure, scans, start, onShow = () => {}) {
  const slider = figure.querySelector(".position");

  function show(index) {
    const { number, picture } = scans[index];
    slider.value = index;
    slider.setAttribute("aria-valuetext", `B-scan ${number}`);
    figure.querySelector(".number").textContent = `B-scan ${number}`;
    figure.querySelector(".plain").src = picture;
    onShow(index);
  }

  slider.max = scans.length - 1;
  slider.oninput = () => show(slider.valueAsNumber);
  figure.querySelector(".mount").onwheel = (event) => {
    const next = slider.valueAsNumber + Math.sign(event.deltaY);
    if (event.ctrlKey || !scans[next]) return; // past either end, the page scrolls
    event.preventDefault();
    show(next);
  };
  show(start);
}

/** What a paired model saw, beside a bar for how much each B-scan counted. */
export function showScans(figure, volume) {
  figure.hidden = !volume;
  if (!volume) return;
  const bars = volume.scans.map(({ importance }) => {
    const bar = make("div");
    bar.style.height = `${100 * importance}%`;
    return bar;
  });
  figure.querySelector(".importance").replaceChildren(...bars);
  browse(figure, volume.scans, volume.shown, (index) => {
    figure.querySelector(".heat").src = volume.scans[index].heat;
    bars.forEach((bar, place) => bar.classList.toggle("current", place === index));
  });
}

const shownUploads = new WeakMap();

/** Every B-scan of a volume that no model read. The user's choice lasts as long as `uploads` stay the same. */
export function showOct(figure, scans, uploads) {
  figure.hidden = !scans;
  const isNew = shownUploads.get(figure) !== uploads;
  shownUploads.set(figure, uploads);
  if (!scans) return;
  if (isNew) figure.querySelector(".include").checked = false;
  const earlier = figure.querySelector(".position").valueAsNumber;
  browse(figure, scans, isNew || !scans[earlier] ? Math.floor(scans.length / 2) : earlier);
}
