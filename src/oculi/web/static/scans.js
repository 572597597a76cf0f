// The B-scans of a volume, one at a time, beside a bar for how much each counted.

export function showScans(figure, scans) {
  figure.hidden = !scans;
  if (!scans) return;
  const slider = figure.querySelector(".position");
  const bars = scans.map(({ importance }) => {
    const bar = document.createElement("div");
    bar.style.height = `${100 * importance}%`;
    return bar;
  });
  figure.querySelector(".importance").replaceChildren(...bars);

  function show(index) {
    const { number, picture, heat } = scans[index];
    slider.value = index;
    slider.setAttribute("aria-valuetext", `B-scan ${number}`);
    figure.querySelector(".number").textContent = `B-scan ${number}`;
    figure.querySelector(".plain").src = picture;
    figure.querySelector(".heat").src = heat;
    bars.forEach((bar, place) => bar.classList.toggle("current", place === index));
  }

  slider.max = scans.length - 1;
  slider.oninput = () => show(slider.valueAsNumber);
  figure.querySelector(".mount").onwheel = (event) => {
    const next = slider.valueAsNumber + Math.sign(event.deltaY);
    if (event.ctrlKey || !scans[next]) return; // past either end, the page scrolls
    event.preventDefault();
    show(next);
  };
  const weights = scans.map(({ importance }) => importance);
  show(weights.indexOf(Math.max(...weights)));
}
