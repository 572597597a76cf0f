// The page's results as a CSV file. The server writes each row, except those of files that it never answered.

import { settings } from "./dom.js";

/** What a spreadsheet would run. A quotation mark before it keeps it text, as in the server's rows. */
const FORMULA = /^'*\s*[=+\-@]/;

function cell(text = "") {
  const safe = FORMULA.test(text) ? `'${text}` : text;
  return `"${safe.replaceAll('"', '""')}"`;
}

function rowOf(card) {
  if (card.record) return card.answer.csv;
  const { name, patient, eye, date } = card.fields;
  const reason = `Not analysed: ${card.problem || "it was still waiting"}`;
  const cells = { input: name, patient, eye, date, reason, ...settings.unansweredCells };
  return settings.csvColumns.map((column) => cell(cells[column])).join(",") + "\r\n";
}

/** One row for each card. Spreadsheets need the byte-order mark to read names as UTF-8. */
export function tableOf(cards) {
  return new Blob(["\uFEFF", settings.csvHeading, ...cards.map(rowOf)], { type: "text/csv" });
}
