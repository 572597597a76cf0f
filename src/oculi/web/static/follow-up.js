// The dialog that compares one patient's visits, an eye at a time. The server draws it, as for `oculi compare`.

import { numbered, post } from "./client.js";
import { byId, make, say, settings } from "./dom.js";

const dialog = byId("follow-up");
const status = dialog.querySelector("[role=status]");
const problem = dialog.querySelector(".problem");
const buttons = [...dialog.querySelectorAll("[data-eye]")];
// The view has its own style sheets, which a shadow root keeps apart from the page's.
const view = make("div");
dialog.querySelector(".view").attachShadow({ mode: "open" }).append(
  ...["page/follow-up.css", "static/follow-up.css"].map((href) => make("link", { rel: "stylesheet", href })),
  view,
);
let request = null;
dialog.addEventListener("close", () => dialog.open || reset());

/** The card that decides this eye at each visit with a date, the earliest first. */
export function datedPhotographs(visits, eye) {
  return visits
    .filter((visit) => visit.date && settings.takesBox)
    .sort((first, second) => first.date.localeCompare(second.date))
    .map((visit) => visit.cards.find((card) => card.record?.eye === eye && card.record.status !== "error"))
    .filter(Boolean);
}

export function showFollowUp(patient, visits) {
  say(dialog.querySelector("h2"), `Visits of patient ${patient}`);
  for (const button of buttons) {
    const cards = datedPhotographs(visits, button.dataset.eye);
    button.disabled = cards.length < 2;
    button.onclick = () => compare(button, cards);
  }
  dialog.showModal();
  buttons.find((button) => !button.disabled).click();
}

function reset() {
  request?.abort();
  view.replaceChildren();
  say(problem, "");
}

async function compare(pressed, cards) {
  reset();
  const { signal } = (request = new AbortController());
  for (const button of buttons) button.setAttribute("aria-pressed", button === pressed);
  say(status, "Aligning the photographs…");
  try {
    const cases = numbered(cards.map((card) => ({ ...card.fields, oct: null })));
    const markup = await (await post("page/follow-up", cases, signal)).text();
    signal.throwIfAborted();
    view.innerHTML = markup; // the server's template has escaped every name in it
  } catch (error) {
    if (signal.aborted) return;
    say(problem, error.message);
  }
  say(status, "");
}
