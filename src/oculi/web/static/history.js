// The dialog in which the user gives a patient's history, for a model that reads one.

import { byId, say } from "./dom.js";

/** The history goes to every photograph of the card's visit, since they are of one patient on one day. */
export function askForHistory(card) {
  const dialog = byId("history");
  const form = dialog.querySelector("form");
  const given = JSON.parse(card.fields.clinical ?? "{}");
  for (const field of form.querySelectorAll("input, select")) field.value = given[field.name] ?? "";
  const { patient } = card.identity;
  say(form.querySelector(".subject"), patient ? `Patient ${patient}` : card.fields.name);
  form.onsubmit = (event) => {
    event.preventDefault();
    dialog.close();
    const clinical = JSON.stringify(Object.fromEntries(new FormData(form)));
    for (const each of [...card.visit.cards]) if (each.record) each.change({ clinical });
  };
  dialog.showModal();
}
