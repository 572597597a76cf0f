// All the cases: those that wait their turn, and those with an answer, the most urgent first.

import { Card } from "./card.js";
import { count, list, say } from "./dom.js";

const AT_ONCE = 3;
const byId = (id) => document.getElementById(id);
const isBefore = (a, b) => a.answer.urgency.map((part, place) => part - b.answer.urgency[place]).find(Boolean) < 0;

export class Board {
  cards = [];
  #waiting = [];
  #shown = [];
  #running = 0;

  add(cases) {
    const cards = cases.map((fields) => new Card(fields, (card) => this.#place(card)));
    this.cards.push(...cards);
    this.#waiting.push(...cards);
    this.#summarise();
    while (this.#running < AT_ONCE && this.#waiting.length) this.#work();
  }

  clear() {
    for (const card of this.cards) card.abandon();
    [this.cards, this.#waiting, this.#shown] = [[], [], []];
    byId("cards").replaceChildren();
    this.#summarise();
  }

  get rows() {
    return this.#shown.map((card) => card.answer.csv).filter(Boolean);
  }

  async #work() {
    this.#running++;
    try {
      while (this.#waiting.length) await this.#waiting.shift().run();
    } finally {
      this.#running--;
    }
  }

  #place(card) {
    const wasInUse = card.element.contains(document.activeElement);
    const others = this.#shown.filter((other) => other !== card);
    const next = others.find((other) => isBefore(card, other));
    others.splice(next ? others.indexOf(next) : others.length, 0, card);
    this.#shown = others;
    byId("cards").insertBefore(card.element, next?.element ?? null);
    if (wasInUse) {
      card.element.focus({ preventScroll: true });
      card.element.scrollIntoView({ block: "nearest" });
    }
    this.#summarise();
  }

  #summarise() {
    const [total, done, rows] = [this.cards.length, this.#shown.length, this.rows.length];
    document.body.classList.toggle("has-results", total > 0);
    byId("results").hidden = !total;
    const finished = count(total, "result") + (total > 1 ? ", most urgent first" : "");
    say(byId("progress"), done < total ? `Reading: ${done} of ${total} done` : finished);
    const counts = new Map();
    for (const { answer } of this.#shown) counts.set(answer.headline, (counts.get(answer.headline) ?? 0) + 1);
    list(byId("counts"), total > 1 ? [...counts].map(([headline, number]) => `${number} × ${headline}`) : []);
    byId("csv").disabled = !rows;
    byId("csv").textContent = `Download CSV${rows < total ? ` (${rows} of ${total})` : ""}`;
  }
}
