// One case on the page. A card makes its own requests and draws only the answer to its latest.

import { Box } from "./box.js";
import { post } from "./client.js";
import { clone, list, say } from "./dom.js";
import { chosenFiles } from "./files.js";
import { offerReferral } from "./referral.js";
import { showScans } from "./scans.js";

// A case that got no answer goes first, where it cannot be overlooked.
const UNANSWERED = { tone: "retake", badge: "No result", headline: "Not analysed", reasons: [], bars: [], urgency: [-1, 0, 0] };

export class Card {
  element = clone("card");
  answer = UNANSWERED;
  #fields;
  #request = null;

  /** `onAnswer` is called with this card whenever a request has ended. */
  constructor(fields, onAnswer) {
    this.#fields = fields;
    this.onAnswer = onAnswer;
    this.box = new Box(this.#part(".stage"), this.#part(".size"));
    this.element.setAttribute("aria-label", fields.name);

    for (const slider of this.element.querySelectorAll(".fade")) {
      slider.oninput = () => (slider.closest("figure").querySelector(".heat").style.opacity = slider.value / 100);
      slider.oninput();
    }
    this.#part(".refer").onclick = () => offerReferral(this.#fields, this.answer.headline);
    this.#part(".move").onclick = () => this.#edit();
    this.#part(".run").onclick = () => this.#runAgain({ disc: JSON.stringify(this.box.disc) });
    this.#part(".cancel").onclick = () => this.#cancel();
    this.#part(".automatic").onclick = () => this.#runAgain({ disc: null });
    this.#part(".attach").onclick = () => this.#part(".volume").click();
    this.#part(".volume").onchange = ({ target }) => {
      const [chosen] = chosenFiles(target);
      if (chosen) this.#runAgain({ volume: chosen.file });
    };
    this.#part(".detach").onclick = () => this.#runAgain({ volume: null });
    this.#part(".retry").onclick = () => this.#runAgain({});
    this.element.onkeydown = (event) => {
      if (!this.element.classList.contains("editing")) return;
      if (event.key === "Escape") this.#cancel();
      if (event.key === "Enter" && event.target === this.box.element) this.#part(".run").click();
    };
  }

  /** Ask for an answer with some fields changed. If none comes, the card keeps its earlier fields and answer. */
  async run(changes = {}) {
    this.abandon();
    const { signal } = (this.#request = new AbortController());
    const fields = { ...this.#fields, ...changes };
    let problem = "";
    try {
      const answer = await (await post("page/card", fields, signal)).json();
      signal.throwIfAborted();
      [this.answer, this.#fields] = [answer, fields];
    } catch (error) {
      if (signal.aborted) return;
      problem = error.message + (this.answer.record ? " This is still the earlier result." : "");
    }
    this.#draw();
    say(this.#part(".problem"), problem);
    this.onAnswer(this);
  }

  abandon() {
    this.#request?.abort();
  }

  #part(selector) {
    return this.element.querySelector(selector);
  }

  #runAgain(changes) {
    this.element.focus({ preventScroll: true });
    this.box.show(this.answer.photograph, this.box.disc);
    this.#setMode("busy");
    say(this.#part(".headline"), "Running again…");
    return this.run(changes);
  }

  #edit() {
    this.#setMode("editing");
    say(this.#part(".headline"), "Place the box on the disc");
    this.box.edit();
  }

  #cancel() {
    this.#draw();
    this.#part(".move").focus();
  }

  #setMode(mode) {
    this.element.classList.toggle("editing", mode === "editing");
    this.element.setAttribute("aria-busy", mode === "busy");
    this.#part(".editor").hidden = mode !== "editing";
    this.#part(".badge").hidden = mode !== "showing";
    for (const button of this.element.querySelectorAll(".tools button")) button.disabled = mode === "busy";
  }

  #draw() {
    const { record, photograph, crop, scans, ...words } = this.answer;
    const { name, volume } = this.#fields;
    say(this.#part(".name"), volume ? `${name} + ${volume.name}` : name);
    this.#setMode("showing");
    this.element.dataset.tone = words.tone;
    for (const part of ["badge", "headline", "identity", "advice", "others", "caveat"]) say(this.#part(`.${part}`), words[part]);
    list(this.#part(".reasons"), words.reasons);
    this.#part(".bars").replaceChildren(...words.bars.map(drawBar));

    const given = this.#fields.disc && JSON.parse(this.#fields.disc);
    const disc = record?.disc ?? given;
    this.#part(".photograph").hidden = !photograph;
    this.box.show(photograph, photograph && disc);
    if (photograph) {
      this.#part(".stage").style.setProperty("--shape", photograph.width / photograph.height);
      this.#part(".stage img").src = photograph.picture;
      say(this.#part(".photograph figcaption"), given ? "The photograph, with the box that you placed" : photograph.caption);
    }
    this.#part(".crop").hidden = !crop;
    if (crop) {
      this.#part(".crop .plain").src = crop.picture;
      this.#part(".crop .heat").src = crop.heat;
      say(this.#part(".crop figcaption"), crop.caption);
    }
    showScans(this.#part(".scans"), scans);

    this.#part(".refer").hidden = !record || record.status === "error";
    this.#part(".move").hidden = !photograph?.takes_box;
    this.#part(".move").textContent = disc ? "Move the box" : "Place a box";
    this.#part(".automatic").hidden = !given;
    this.#part(".attach").hidden = !words.takes_volume || Boolean(scans && !volume); // the file itself is a volume
    this.#part(".attach").textContent = volume ? "Change the volume" : "Add a volume";
    this.#part(".detach").hidden = !volume;
    this.#part(".retry").hidden = Boolean(record);
  }
}

function drawBar({ label, percent, chosen }) {
  const bar = clone("bar");
  bar.classList.toggle("chosen", chosen);
  bar.querySelector(".label").textContent = label;
  bar.querySelector(".percent").textContent = percent;
  bar.querySelector(".track div").style.width = percent;
  return bar;
}
