// One photograph on the page. A card makes its own requests, and draws only the answer to its latest.

import { askForIdentity } from "./assign.js";
import { placeBox } from "./box.js";
import { ask } from "./client.js";
import { clone, list, say, settings, showTriage } from "./dom.js";
import { editBox } from "./editor.js";
import { choose } from "./files.js";
import { askForHistory } from "./history.js";
import { report } from "./problems.js";
import { offerReferral } from "./referral.js";
import { showOct, showScans } from "./scans.js";

/** A paired model grades a volume. Any other model only shows it. */
const VOLUME_FIELD = settings.takesVolume ? "volume" : "oct";

export class Card {
  element = clone("card");
  answer = settings.unanswered;
  /** The form fields that gave `answer`. */
  fields;
  problem = "";
  visit = null;
  isBusy = false;
  #board;
  #request = null;

  constructor(board, upload, name) {
    this.#board = board;
    this.fields = { image: upload, name, ...upload.stated };
    this.element.setAttribute("aria-label", name);
    this.#connect();
  }

  get record() {
    return this.answer.record;
  }

  get urgency() {
    return this.answer.urgency;
  }

  /** As the server settled it, or as the user stated it until then. */
  get identity() {
    const { patient, eye, date } = this.record ?? this.fields;
    return { patient: patient || null, eye: eye || null, date: date || null };
  }

  /** The fields that make a referral show what this card shows. */
  get referralFields() {
    const isChosen = this.fields.oct && this.#part(".include").checked;
    if (!isChosen) return { ...this.fields, oct: null };
    return { ...this.fields, scan: this.answer.oct[this.#part(".oct .position").value].number };
  }

  /**
   * Ask for an answer with some fields changed. If none comes, or a file contradicts the change,
   * the card keeps its earlier fields and answer.
   */
  async run(changes = null) {
    this.abandon();
    const { signal } = (this.#request = new AbortController());
    const fields = { ...this.fields, names: this.#board.pattern, ...changes };
    try {
      const answer = await ask("page/card", fields, signal);
      const spoilsAnswer = changes && answer.record.status === "error" && this.record.status !== "error";
      if (spoilsAnswer) throw new Error(answer.reasons.join(" "));
      this.answer = answer;
      this.fields = fields;
    } catch (error) {
      if (!signal.aborted) this.fail(error.message + (this.record ? " This is still the earlier result." : ""));
      return;
    }
    this.#finish("");
  }

  /** Run again at the user's wish. */
  change(changes) {
    this.element.focus({ preventScroll: true });
    this.#setBusy(true);
    say(this.#part(".headline"), "Running again…");
    return this.run(changes);
  }

  /** Show why no answer came. */
  fail(problem) {
    this.#finish(problem);
  }

  abandon() {
    this.#request?.abort();
  }

  #part(selector) {
    return this.element.querySelector(selector);
  }

  #connect() {
    for (const slider of this.element.querySelectorAll(".fade")) {
      slider.oninput = () => (slider.closest("figure").querySelector(".heat").style.opacity = slider.value / 100);
      slider.oninput();
    }
    const attach = (uploads) => this.change({ [VOLUME_FIELD]: uploads });
    const actions = {
      ".assign": () => askForIdentity(this, this.#board.visits),
      ".history": () => askForHistory(this),
      ".refer": () => offerReferral([this]),
      ".move": () => this.#edit(this.record),
      ".automatic": () => this.change({ disc: null, frame: null }),
      ".attach": () => choose("files", attach),
      ".attach-folder": () => choose("folder", attach),
      ".detach": () => attach(null),
      ".retry": () => report(() => this.#board.retry([this])),
      ".remove": () => confirm(`Remove ${this.fields.name} from the page?`) && this.#board.remove([this]),
    };
    for (const [selector, action] of Object.entries(actions)) this.#part(selector).onclick = action;
  }

  /** `finding` is the record, or one of its other discs. */
  #edit({ disc, frame }) {
    editBox(this.fields.name, this.answer.frames[frame], disc, (box) => this.change({ disc: JSON.stringify(box), frame }));
  }

  #setBusy(isBusy) {
    this.isBusy = isBusy;
    this.element.setAttribute("aria-busy", isBusy);
    for (const button of this.element.querySelectorAll("button")) button.disabled = isBusy;
  }

  #finish(problem) {
    this.problem = problem;
    this.#setBusy(false);
    this.#drawWords();
    this.#drawPictures();
    this.#drawTools();
    this.#board.place(this);
  }

  #drawWords() {
    const { triage, reasons = [], bars = [], others = [] } = this.answer;
    const { name, image } = this.fields;
    this.element.dataset.tone = triage;
    showTriage(this.#part(".badge"), triage);
    for (const part of ["headline", "identity", "advice", "caveat"]) say(this.#part(`.${part}`), this.answer[part]);
    say(this.#part(".name"), this.record?.volume ? `${name} + ${this.record.volume}` : name);
    say(this.#part(".file"), describeFile(image.file));
    say(this.#part(".problem"), this.problem);
    list(this.#part(".reasons"), reasons);
    this.#part(".bars").replaceChildren(...bars.map(drawBar));
    this.#part(".others").replaceChildren(...others.map((other) => this.#drawOther(other)));
  }

  #drawOther(other) {
    const row = clone("other-eye");
    row.querySelector("img").hidden = !other.picture;
    if (other.picture) row.querySelector("img").src = other.picture;
    showTriage(row.querySelector(".badge"), other.triage);
    say(row.querySelector("p"), other.words);
    row.querySelector("button").hidden = !(settings.takesBox && this.answer.frames[other.frame]);
    row.querySelector("button").onclick = () => this.#edit(other);
    return row;
  }

  #drawPictures() {
    const { frames, caption, crop, scans, oct } = this.answer;
    const photograph = frames?.[this.record.frame];
    this.#part(".photograph").hidden = !photograph;
    if (photograph) {
      placeBox(this.#part(".stage"), photograph, this.record.disc);
      say(this.#part(".photograph figcaption"), caption);
    }
    this.#part(".crop").hidden = !crop;
    if (crop) {
      this.#part(".crop .plain").src = crop.picture;
      this.#part(".crop .heat").src = crop.heat;
      say(this.#part(".crop figcaption"), crop.caption);
    }
    showScans(this.#part(".scans"), scans);
    showOct(this.#part(".oct"), oct, this.fields.oct);
  }

  #drawTools() {
    const { record, frames, scans } = this.answer;
    const isRead = Boolean(record) && record.status !== "error";
    const hasVolume = Boolean(this.fields[VOLUME_FIELD]);
    const isVolume = Boolean(scans) && !hasVolume;
    const takesVolume = (settings.takesVolume ? record : isRead) && !isVolume && !hasVolume;
    const isWhollyKnown = record?.patient && record.eye;
    const shown = {
      ".assign": record,
      ".history": record && settings.takesHistory,
      ".refer": isRead && !record.patient,
      ".move": settings.takesBox && frames?.[record.frame],
      ".automatic": this.fields.disc,
      ".attach": takesVolume,
      ".attach-folder": takesVolume,
      ".detach": hasVolume,
      ".retry": !record,
    };
    for (const [selector, isShown] of Object.entries(shown)) this.#part(selector).hidden = !isShown;
    this.#part(".assign").textContent = isWhollyKnown ? "Patient and eye" : "Assign patient and eye";
    this.#part(".assign").classList.toggle("primary", !isWhollyKnown);
    this.#part(".move").textContent = record?.disc ? "Move the box" : "Place a box";
  }
}

/** Its size and time tell a file from another of its name. */
function describeFile({ size, lastModified }) {
  const kilobytes = `${Math.ceil(size / 1000).toLocaleString("en")} kB`;
  if (!lastModified) return kilobytes;
  return `${kilobytes}, saved ${new Date(lastModified).toLocaleString([], { dateStyle: "medium", timeStyle: "short" })}`;
}

function drawBar({ label, percent, chosen }) {
  const bar = clone("bar");
  bar.classList.toggle("chosen", chosen);
  bar.querySelector(".label").textContent = label;
  bar.querySelector(".percent").textContent = percent;
  bar.querySelector(".track div").style.width = percent;
  return bar;
}
