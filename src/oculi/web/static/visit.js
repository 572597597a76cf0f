// One patient on one day, with the right eye beside the left. A photograph of no known patient stands alone.

import { ask } from "./client.js";
import { byUrgency, clone, make, putBefore, say, settings, showTriage } from "./dom.js";
import { choose } from "./files.js";
import { datedPhotographs, showFollowUp } from "./follow-up.js";
import { report } from "./problems.js";
import { offerReferral } from "./referral.js";

export class Visit {
  element = clone("visit");
  /** The one that decides comes first. */
  cards = [];
  triage;
  urgency;
  #board;
  #request = null;

  constructor(board, patient, date) {
    this.#board = board;
    this.patient = patient;
    this.date = date;
    this.element.classList.toggle("alone", !patient);
    if (patient) this.element.setAttribute("aria-label", `Patient ${patient}${date ? `, ${date}` : ""}`);
    this.#part(".refer").onclick = () => offerReferral(this.cards);
    this.#part(".follow").onclick = () => showFollowUp(patient, board.visitsOf(patient));
    this.#part(".again").onclick = () => this.#refresh();
    for (const column of this.element.querySelectorAll(".eye[data-eye]")) this.#offerToFill(column);
  }

  is(patient, date) {
    return this.patient === patient && this.date === date;
  }

  /** Add a card, or take note of its new answer. */
  put(card) {
    card.visit = this;
    this.cards = [...new Set([...this.cards, card])].sort(decidingFirst);
    const eye = this.patient && card.identity.eye;
    const column = this.#part(eye ? `[data-eye="${eye}"] .cards` : ".unsided .cards");
    const next = this.cards.slice(this.cards.indexOf(card) + 1).find((other) => column.contains(other.element));
    putBefore(column, card.element, next?.element ?? null);
    this.#refresh();
  }

  take(card) {
    card.visit = null;
    card.element.remove();
    this.cards = this.cards.filter((other) => other !== card);
    if (this.cards.length) return this.#refresh();
    this.abandon();
    this.element.remove();
  }

  abandon() {
    this.#request?.abort();
  }

  offerFollowUp() {
    const visits = this.#board.visitsOf(this.patient);
    this.#part(".follow").hidden = !["OD", "OS"].some((eye) => datedPhotographs(visits, eye).length > 1);
  }

  #part(selector) {
    return this.element.querySelector(selector);
  }

  /** An eye with no photograph takes a file, or a photograph on the page that has no patient yet. */
  #offerToFill(column) {
    const stated = { patient: this.patient, eye: column.dataset.eye, date: this.date ?? "" };
    column.querySelector(".add").onclick = () =>
      choose("files", (uploads) => report(() => this.#board.add(uploads.map((upload) => ({ ...upload, stated })))));

    const menu = column.querySelector("select");
    const [prompt] = menu.options;
    let unassigned = [];
    menu.onfocus = () => {
      unassigned = this.#board.cards.filter((card) => card.record && !card.identity.patient);
      menu.replaceChildren(prompt, ...unassigned.map((card) => make("option", { textContent: card.fields.name })));
    };
    menu.onchange = () => (column.querySelector(".use").disabled = !menu.selectedIndex);
    column.querySelector(".use").onclick = () => {
      unassigned[menu.selectedIndex - 1]?.change(stated);
      menu.selectedIndex = 0;
      menu.onchange();
    };
  }

  /** The server combines the records, so that the page follows the same rule as the command. */
  async #refresh() {
    this.abandon();
    const [worst] = this.cards;
    const records = this.cards.map((card) => card.record).filter(Boolean);
    if (!this.patient) return this.#show(worst.answer);

    // Until the answer comes, an urgent eye shows as urgent, and nothing shows as routine.
    const meanwhile = byUrgency(worst, settings.unanswered) < 0 ? worst.answer : settings.unanswered;
    if (!records.length) return this.#show(meanwhile);
    const { signal } = (this.#request = new AbortController());
    this.#show({ ...meanwhile, urgency: this.urgency ?? meanwhile.urgency, advice: "Combining both eyes…" });
    try {
      this.#show(await ask("page/visit", { records: JSON.stringify(records) }, signal));
    } catch (error) {
      if (!signal.aborted) this.#show({ ...meanwhile, advice: `The eyes were not combined. ${error.message}`, hasFailed: true });
    }
  }

  /** Each different "name" or "born" that the visit's files state. */
  #stated(key) {
    return [...new Set(this.cards.map((card) => card.answer.person?.[key]).filter(Boolean))];
  }

  #show({ triage, urgency, advice, eyes = [], hasFailed = false }) {
    this.triage = triage;
    this.urgency = urgency;
    this.element.dataset.tone = triage;
    const names = this.#stated("name");
    const births = this.#stated("born");
    const name = names.join(" or ");
    const born = births.join(" or ");
    this.#part(".mismatch").hidden = names.length < 2 && births.length < 2;
    showTriage(this.#part("header .badge"), triage);
    say(this.#part(".who"), name || `Patient ${this.patient}`);
    const facts = [name && `ID ${this.patient}`, born && `Born ${born}`, this.date ? `Photographed ${this.date}` : "No date"];
    say(this.#part(".facts"), facts.filter(Boolean).join(" · "));
    say(this.#part("header .advice"), advice);
    this.#part(".summary").replaceChildren(...eyes.map(drawEye));
    this.#part(".again").hidden = !hasFailed;
    this.#part(".refer").hidden = !this.cards.some((card) => card.record);
    this.#board.rank(this);
  }
}

/** A shot that failed comes after those that were graded. */
function decidingFirst(first, second) {
  return !first.record?.label - !second.record?.label || byUrgency(first, second);
}

function drawEye({ triage, words }) {
  const badge = make("li", { className: "badge" });
  showTriage(badge, triage, words);
  return badge;
}
