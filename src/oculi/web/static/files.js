// What the user chose or dropped, as a list of uploads: { file, path }.

import { byId } from "./dom.js";

/** Open the browser's chooser for "files" or a "folder", and pass on what is chosen. */
export function choose(kind, onChosen) {
  const input = byId(`pick-${kind}`);
  input.onchange = () => {
    const uploads = chosenFiles(input);
    if (uploads.length) onChosen(uploads);
  };
  input.click();
}

export function chosenFiles(input) {
  const uploads = [...input.files].map((file) => ({ file, path: file.webkitRelativePath || file.name }));
  input.value = ""; // so that choosing the same file again is a change
  return uploads;
}

/** Walks dropped folders, and stops once it has found more than `most` files. */
export async function droppedFiles(transfer, most) {
  // The browser empties `transfer` at the first await.
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const dropped = items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const uploads = [];

  async function walk(entry) {
    if (uploads.length > most) return;
    if (entry.isFile) {
      const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
      uploads.push({ file, path: entry.fullPath.slice(1) });
      return;
    }
    const reader = entry.createReader();
    for (;;) {
      const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject)); // at most 100
      if (!some.length) return;
      for (const child of some) await walk(child);
    }
  }

  for (const [entry, file] of dropped) {
    if (entry?.isDirectory) await walk(entry);
    else uploads.push({ file, path: file.name });
  }
  return uploads;
}
