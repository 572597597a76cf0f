// All the photographs: those that wait their turn, and those with an answer, by visit and most urgent first.

import { Card } from "./card.js";
import { byId, byUrgency, count, make, putBefore, say, settings, showTriage } from "./dom.js";
import { sortOut } from "./sorting.js";
import { Visit } from "./visit.js";

const AT_ONCE = 3;

export class Board {
  cards = [];
  visits = [];
  /** The paths of files that are no photographs. */
  passed = [];
  /** The user's pattern, by which file names state the patient, eye or date. */
  pattern = "";
  #waiting = [];
  #running = 0;
  #sitting = new AbortController(); // ends with "Clear all"

  /** Grade the photographs among `uploads`. Each may have `stated`: its patient, eye and date. */
  async add(uploads) {
    const { signal } = this.#sitting;
    this.#checkRoom(uploads);
    const { wanted, passed } = await sortOut(uploads, signal).catch((error) => ({
      wanted: uploads.map((upload) => ({ ...upload, problem: error.message })),
      passed: [],
    }));
    if (signal.aborted) return;
    this.#checkRoom(wanted);
    this.passed.push(...passed);
    const names = new Set(this.cards.map((card) => card.fields.name));
    for (const upload of wanted) {
      const card = new Card(this, upload, unusedName(upload.path, names));
      this.cards.push(card);
      const problem = upload.damage ?? upload.problem;
      if (problem) card.fail(problem);
      else this.#waiting.push(card);
    }
    this.#start();
    if (!wanted.length) throw new Error("No pictures were found there.");
  }

  /** Begin again with files that got no answer, since some of them may be notes or archives. */
  retry(cards = this.#failed) {
    this.remove(cards);
    return this.add(cards.map((card) => ({ ...card.fields.image, problem: null })));
  }

  /** Read every file's name by another pattern. */
  rename(pattern) {
    this.pattern = pattern;
    this.#waiting = this.cards.filter((card) => card.record || !card.visit);
    this.#start();
  }

  remove(cards) {
    const gone = new Set(cards);
    this.cards = this.cards.filter((card) => !gone.has(card));
    this.#waiting = this.#waiting.filter((card) => !gone.has(card));
    for (const card of gone) {
      card.abandon();
      this.#leave(card);
    }
    this.#summarise();
  }

  clear() {
    this.#sitting.abort();
    this.#sitting = new AbortController();
    for (const part of [...this.cards, ...this.visits]) part.abandon();
    this.cards = [];
    this.visits = [];
    this.passed = [];
    this.#waiting = [];
    byId("visits").replaceChildren();
    this.#summarise();
  }

  /** In the page's order, and then those that have no answer yet. */
  get orderedCards() {
    return [...this.visits.flatMap((visit) => visit.cards), ...this.cards.filter((card) => !card.visit)];
  }

  /** Put a card whose request has ended with the rest of its patient's visit. */
  place(card) {
    const { patient, date } = card.identity;
    const visit = (patient ? this.visits.find((one) => one.is(patient, date)) : null) ?? this.#ownVisit(card);
    const wasInUse = card.element.contains(document.activeElement);
    if (card.visit !== visit) this.#leave(card);
    visit.put(card);
    if (wasInUse && !card.element.contains(document.activeElement)) {
      card.element.focus({ preventScroll: true });
      card.element.scrollIntoView({ block: "nearest" });
    }
  }

  /** Move a visit whose answer has changed to its rank. */
  rank(visit) {
    const place = this.visits.indexOf(visit);
    const others = this.visits.filter((other) => other !== visit);
    const first = others.filter((other) => byUrgency(other, visit) < 0).length;
    const last = others.filter((other) => byUrgency(other, visit) <= 0).length;
    const index = place < 0 ? last : Math.min(Math.max(place, first), last); // it stays put among its equals
    this.visits = others.toSpliced(index, 0, visit);
    putBefore(byId("visits"), visit.element, others[index]?.element ?? null);
    for (const other of this.visitsOf(visit.patient)) other.offerFollowUp();
    this.#summarise();
  }

  visitsOf(patient) {
    return patient ? this.visits.filter((visit) => visit.patient === patient) : [];
  }

  get #failed() {
    return this.cards.filter((card) => card.visit && !card.record);
  }

  #checkRoom(uploads) {
    if (this.cards.length + uploads.length <= settings.mostFiles) return;
    const limit = count(settings.mostFiles, "file");
    throw new Error(`The page holds ${limit}, so none were added. Choose fewer, or use the command oculi predict.`);
  }

  #ownVisit(card) {
    const { patient, date } = card.identity;
    const staysAlone = card.visit && !card.visit.patient && !patient;
    return staysAlone ? card.visit : new Visit(this, patient, date);
  }

  #leave(card) {
    const { visit } = card;
    if (!visit) return;
    visit.take(card);
    if (visit.cards.length) return;
    this.visits = this.visits.filter((other) => other !== visit);
    for (const other of this.visitsOf(visit.patient)) other.offerFollowUp();
  }

  #start() {
    while (this.#running < AT_ONCE && this.#waiting.length) this.#work();
    this.#summarise();
  }

  async #work() {
    this.#running++;
    try {
      while (this.#waiting.length) await this.#waiting.shift().run();
    } finally {
      this.#running--;
      this.#summarise();
    }
  }

  #summarise() {
    const total = this.cards.length;
    const analysed = this.cards.filter((card) => card.record).length;
    const failed = this.#failed.length;
    const patients = new Set(this.visits.map((visit) => visit.patient).filter(Boolean)).size;
    document.body.classList.toggle("has-results", total > 0);
    byId("results").hidden = !total;

    const parts = [analysed < total ? `${analysed} of ${count(total, "file")} analysed` : count(total, "result")];
    if (patients) parts.push(count(patients, "patient"));
    if (this.visits.length > 1) parts.push("most urgent first");
    say(byId("progress"), (this.#running ? "Reading: " : "") + parts.join(", "));

    byId("counts").replaceChildren(...(this.visits.length > 1 ? this.#tally() : []));
    byId("unanswered").hidden = !failed;
    say(byId("unanswered").firstElementChild, `${count(failed, "file")} not analysed: nothing has been ruled out.`);
    byId("passed").hidden = !this.passed.length;
    say(byId("passed").firstElementChild, `${count(this.passed.length, "file")} passed over: notes, system files or Oculi's overlays`);
    say(byId("passed").lastElementChild, this.passed.join("\n"));
  }

  /** A badge for each triage, with how many visits have it. */
  #tally() {
    return Object.entries(settings.triageWords)
      .map(([triage, word]) => ({ triage, word, visits: this.visits.filter((visit) => visit.triage === triage) }))
      .filter(({ visits }) => visits.length)
      .sort((first, second) => byUrgency(first.visits[0], second.visits[0]))
      .map(({ triage, word, visits }) => {
        const badge = make("li", { className: "badge" });
        showTriage(badge, triage, `${word}: ${visits.length}`);
        return badge;
      });
  }
}

/** A browser does not say which folder a file came from, so a name that is taken gets a number. */
function unusedName(path, names) {
  let name = path;
  for (let number = 2; names.has(name); number++) name = `${path} (${number})`;
  names.add(name);
  return name;
}
