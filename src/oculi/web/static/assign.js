// The dialog in which the user says whose eye a photograph shows, and when.

import { byId, make, say } from "./dom.js";

const dialog = byId("assign");
const form = dialog.querySelector("form");

/** What the file or its name states is shown and cannot be changed. `visits` give the patients to suggest. */
export function askForIdentity(card, visits) {
  const names = ["patient", "eye", "date"];
  const isFixed = (name) => Boolean(card.identity[name]) && !card.fields[name];
  for (const name of names) {
    form.elements[name].value = card.identity[name] ?? card.fields[name] ?? "";
    form.elements[name].disabled = isFixed(name);
  }
  form.querySelector(".fixed").hidden = !names.some(isFixed);
  say(form.querySelector(".subject"), card.fields.name);
  const picture = card.answer.frames[card.record.frame]?.picture;
  form.querySelector("img").hidden = !picture;
  if (picture) form.querySelector("img").src = picture;

  const patients = new Set(visits.map((visit) => visit.patient).filter(Boolean));
  byId("patients").replaceChildren(...[...patients].map((value) => make("option", { value })));
  form.onsubmit = (event) => {
    event.preventDefault();
    dialog.close();
    const changes = Object.fromEntries(new FormData(form));
    const isAnotherPatient = card.fields.patient && changes.patient !== card.fields.patient;
    card.change(isAnotherPatient ? { ...changes, clinical: null } : changes);
  };
  dialog.showModal();
}
