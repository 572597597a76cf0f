// The dialog that asks for a referral's details, then saves the PDF.

import { numbered, post } from "./client.js";
import { byId, save, say } from "./dom.js";

const dialog = byId("referral");
const form = dialog.querySelector("form");
const problem = form.querySelector(".problem");
const download = form.querySelector(".primary");
let opening = null;
dialog.addEventListener("close", () => dialog.open || opening.abort());

/** One PDF for the photographs of one visit. It is made from the fields that gave each card its answer. */
export function offerReferral(cards) {
  opening?.abort();
  const { signal } = (opening = new AbortController());
  const referrer = form.elements.referrer.value;
  form.reset(); // the last patient's details must not carry over
  form.elements.referrer.value = referrer;
  download.disabled = false;
  say(problem, "");

  const [{ identity, fields }] = cards;
  const lines = cards.map(({ answer, fields }) => `${answer.eye ?? "Eye not stated"}: ${answer.headline} (${fields.name})`);
  say(form.querySelector(".subject"), [identity.patient && `Patient ${identity.patient}`, ...lines].filter(Boolean).join("\n"));
  form.elements.patient.placeholder = cards.map((card) => card.answer.person?.name).find(Boolean) ?? "";
  form.elements.patient_id.type = identity.patient ? "date" : "text";
  form.querySelector(".id-label").textContent = identity.patient ? "Date of birth" : "ID or date of birth";

  form.onsubmit = async (event) => {
    event.preventDefault();
    download.disabled = true;
    try {
      if (cards.some((card) => card.isBusy)) throw new Error("A photograph is being read again. Try again when it is done.");
      const all = cards.map((card) => card.referralFields);
      const cases = identity.patient ? numbered(all) : all[0]; // a photograph of no known patient is not a visit
      const response = await post("v1/referral", { ...cases, ...Object.fromEntries(new FormData(form)) }, signal);
      const stem = (identity.patient ?? fields.name).replace(/[^\p{L}\p{M}\p{N}-]+/gu, "_").slice(-60);
      save(await response.blob(), `${stem}-referral.pdf`);
      dialog.close();
    } catch (error) {
      if (signal.aborted) return;
      say(problem, error.message);
      download.disabled = false;
    }
  };
  dialog.showModal();
}
