// Connects the page's controls to the board.

import { Board } from "./board.js";
import { post } from "./client.js";
import { count, list, save, say } from "./dom.js";
import { chosenFiles, droppedFiles } from "./files.js";

const byId = (id) => document.getElementById(id);
const settings = JSON.parse(byId("settings").textContent);
const board = new Board();
let passed = [];
let sitting = new AbortController(); // ends with "Clear all"

/** Add the files that `find` gives, less the clutter in their folders. */
async function add(find) {
  const { signal } = sitting;
  say(byId("problem"), "");
  try {
    const files = await find();
    if (!files.length) throw new Error("No files were found there.");
    if (board.cards.length + files.length > settings.mostFiles) {
      const limit = count(settings.mostFiles, "file");
      throw new Error(`The page holds ${limit}, so none were added. Choose fewer, or use the command oculi predict.`);
    }
    const paths = JSON.stringify(files.map(({ path }) => path));
    const wanted = new Set(await (await post("page/folder", { paths }, signal)).json());
    showPassed([...passed, ...files.filter((_, index) => !wanted.has(index)).map(({ path }) => path)]);
    if (!wanted.size) throw new Error("No pictures were found there.");
    board.add([...wanted].map((index) => ({ image: files[index].file, name: files[index].path })));
  } catch (error) {
    if (!signal.aborted) say(byId("problem"), error.message);
  }
}

function showPassed(paths) {
  passed = paths;
  byId("passed").hidden = !paths.length;
  say(byId("passed").firstElementChild, `${count(paths.length, "file")} passed over: notes, system files or Oculi's overlays`);
  list(byId("passed").lastElementChild, paths);
}

for (const id of ["files", "folder"]) {
  byId(`choose-${id}`).onclick = () => byId(id).click();
  byId(id).onchange = () => add(() => chosenFiles(byId(id)));
}

byId("example").onclick = () =>
  add(async () => [{ file: await (await fetch("page/example.jpg")).blob(), path: "Example photograph" }]);

// Spreadsheets need the byte-order mark to read names as UTF-8.
byId("csv").onclick = () =>
  save(new Blob(["\uFEFF", settings.csvHeading, ...board.rows], { type: "text/csv" }), "oculi-results.csv");

byId("clear").onclick = () => {
  sitting.abort();
  sitting = new AbortController();
  board.clear();
  showPassed([]);
  say(byId("problem"), "");
  byId("choose-files").focus();
};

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
addEventListener("dragstart", (event) => event.target instanceof HTMLImageElement && event.preventDefault());
