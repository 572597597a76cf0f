// Connects the page's controls to the board.

import { Board } from "./board.js";
import { ask } from "./client.js";
import { byId, count, save, settings } from "./dom.js";
import { chosenFiles, droppedFiles } from "./files.js";
import { report } from "./problems.js";
import { tableOf } from "./table.js";

const board = new Board();

/** Add the uploads that `find` gives. */
function add(find) {
  return report(async () => {
    const uploads = await find();
    if (!uploads.length) throw new Error("No files were found there.");
    await board.add(uploads);
  });
}

for (const id of ["files", "folder"]) {
  byId(`choose-${id}`).onclick = () => byId(id).click();
  byId(id).onchange = () => add(() => chosenFiles(byId(id)));
}
byId("example").onclick = () =>
  add(async () => [{ file: await (await fetch("page/example.jpg")).blob(), path: "Example photograph" }]);

byId("pattern").onsubmit = (event) => {
  event.preventDefault();
  const names = event.target.elements.names.value.trim();
  report(async () => {
    await ask("page/pattern", { names });
    board.rename(names);
  });
};

byId("retry").onclick = () => report(() => board.retry());
byId("csv").onclick = () => save(tableOf(board.orderedCards), "oculi-results.csv");
byId("clear").onclick = () => {
  if (!confirm(`Clear ${count(board.cards.length, "result")}? Oculi keeps no copy.`)) return;
  report(() => board.clear());
  byId("choose-files").focus();
};
addEventListener("beforeunload", (event) => {
  if (board.cards.length) event.preventDefault();
});

for (const button of document.querySelectorAll("dialog .cancel")) {
  button.onclick = () => button.closest("dialog").close();
}

// The whole window takes a drop: a file that missed would open in place of the results.
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.remove("dragging");
  add(() => droppedFiles(event.dataTransfer, settings.mostFiles));
});
// A card's own picture, dropped back on the page, would be graded as a new photograph.
addEventListener("dragstart", (event) => {
  if (event.target instanceof HTMLImageElement) event.preventDefault();
});
