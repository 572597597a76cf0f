// Filters the worklist. Its order and all its words about patients were decided in Python.
const SECONDS_BETWEEN_RELOADS = 15;

const list = document.getElementById("worklist");
const search = document.getElementById("search");
const day = document.getElementById("day");
const buttons = [...document.querySelectorAll("button[data-triage]")];
const visits = [...list.children].map((element) => ({ element, text: plain(element.dataset.text) }));
let triages = [];

function plain(text) {
  return text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
}

function filter() {
  const words = plain(search.value).split(/\s+/);
  let shown = 0;
  let hiddenUrgent = 0;
  for (const { element, text } of visits) {
    const { triage, date } = element.dataset;
    const matches =
      (triages.length === 0 || triages.includes(triage)) &&
      (day.value === "" || day.value === date) &&
      words.every((word) => text.includes(word));
    element.hidden = !matches;
    if (matches) shown += 1;
    else if (triage === "urgent") hiddenUrgent += 1;
  }
  for (const button of buttons) {
    button.setAttribute("aria-pressed", triages.includes(button.dataset.triage));
  }
  const warning = hiddenUrgent ? ` Urgent rows hidden: ${hiddenUrgent}.` : "";
  const status = shown < visits.length ? `Showing ${shown} of ${visits.length}.${warning}` : "";
  document.getElementById("shown").textContent = status;
}

search.addEventListener("input", filter);
day.addEventListener("change", filter);
for (const button of buttons) {
  button.addEventListener("click", () => {
    const { triage } = button.dataset;
    triages = triages.includes(triage) ? triages.filter((other) => other !== triage) : [...triages, triage];
    filter();
  });
}

// `oculi watch` rewrites the page, so it reloads itself whenever it is left alone. What the reader
// chose is kept out of the address, which would put a patient's id in the browser's history.
function reload() {
  const open = visits.filter(({ element }) => element.open).map(({ element }) => element.dataset.key);
  history.replaceState({ search: search.value, day: day.value, triages, open }, "");
  location.reload();
}

if (list.dataset.live) {
  const chosen = history.state;
  if (chosen) {
    search.value = chosen.search;
    day.value = chosen.day;
    triages = chosen.triages;
    for (const { element } of visits) element.open = chosen.open.includes(element.dataset.key);
  }
  let timer;
  const postpone = () => {
    clearTimeout(timer);
    timer = setTimeout(reload, 1000 * SECONDS_BETWEEN_RELOADS);
  };
  for (const type of ["keydown", "pointerdown", "wheel"]) addEventListener(type, postpone);
  postpone();
}
filter();
