// The dialog that asks for a patient's details, then saves the PDF.

import { post } from "./client.js";
import { save, say } from "./dom.js";

const dialog = document.getElementById("referral");
const form = dialog.querySelector("form");
const [problem, download] = [".problem", ".primary"].map((part) => form.querySelector(part));
form.querySelector(".cancel").onclick = () => dialog.close();
let opening = null;
dialog.addEventListener("close", () => dialog.open || opening.abort());

/** `fields` are those that gave the answer on the card, so the PDF shows that answer. */
export function offerReferral(fields, headline) {
  opening?.abort();
  const { signal } = (opening = new AbortController());
  form.reset(); // the last patient's name must not carry over
  download.disabled = false;
  say(problem, "");
  say(form.querySelector(".subject"), `${fields.name}\n${headline}`);
  form.onsubmit = async (event) => {
    event.preventDefault();
    download.disabled = true;
    try {
      const response = await post("v1/referral", { ...fields, ...Object.fromEntries(new FormData(form)) }, signal);
      save(await response.blob(), `${fields.name.replace(/[^\p{L}\p{M}\p{N}-]+/gu, "_").slice(-60)}-referral.pdf`);
      dialog.close();
    } catch (error) {
      if (signal.aborted) return;
      say(problem, error.message);
      download.disabled = false;
    }
  };
  dialog.showModal();
}
