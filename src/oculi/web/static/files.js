// What the user chose or dropped, as a list of { file, path }.

export function chosenFiles(input) {
  const files = [...input.files].map((file) => ({ file, path: file.webkitRelativePath || file.name }));
  input.value = ""; // so that choosing the same file again is a change
  return files;
}

/** Walks dropped folders, and stops once it has found more than `most` files. */
export async function droppedFiles(transfer, most) {
  // The browser empties `transfer` at the first await.
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const dropped = items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const files = [];

  async function walk(entry) {
    if (files.length > most) return;
    if (entry.isFile) {
      files.push({ file: await new Promise((...ends) => entry.file(...ends)), path: entry.fullPath.slice(1) });
      return;
    }
    const reader = entry.createReader();
    // Each call gives at most 100 entries.
    for (let batch; (batch = await new Promise((...ends) => reader.readEntries(...ends))).length; ) {
      for (const child of batch) await walk(child);
    }
  }

  for (const [entry, file] of dropped) {
    if (entry?.isDirectory) await walk(entry);
    else files.push({ file, path: file.name });
  }
  return files;
}
