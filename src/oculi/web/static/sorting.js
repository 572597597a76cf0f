// Which files are photographs to grade. The server decides, by the rule of `oculi predict`.

import { ask, post } from "./client.js";
import { settings } from "./dom.js";

/** A file's first bytes, in Base64. One that cannot be read has none, and is reported when it is sent. */
async function headerOf({ file }) {
  const bytes = await file.slice(0, settings.headerSize).arrayBuffer().catch(() => []);
  return btoa(String.fromCharCode(...new Uint8Array(bytes)));
}

/**
 * Parts uploads into `wanted`, in natural order, and the paths that were `passed` over.
 * An archive gives way to the files in it. One that was not opened stays, with its `problem`, and a file
 * that cannot be unpacked has its `damage`, which no retry mends.
 */
export async function sortOut(uploads, signal) {
  const headers = await Promise.all(uploads.map(headerOf));
  const files = JSON.stringify(uploads.map(({ path }, index) => ({ path, header: headers[index] })));
  const { chosen, archives } = await ask("page/folder", { files }, signal);
  const kept = new Set(chosen);
  const passed = uploads.filter((_, index) => !kept.has(index)).map(({ path }) => path);
  const wanted = [];
  for (const index of chosen) {
    const upload = uploads[index];
    wanted.push(...(archives.includes(index) ? await unpack(upload, signal) : [upload]));
  }
  return { wanted, passed };
}

async function unpack(archive, signal) {
  try {
    const response = await post("page/archive", { archive }, signal);
    const body = await response.blob();
    let end = Number(response.headers.get("List-Size"));
    return JSON.parse(await body.slice(0, end).text()).map(({ path, size, problem }) => {
      end += size;
      return { ...archive, file: body.slice(end - size, end), path, damage: problem };
    });
  } catch (error) {
    signal.throwIfAborted();
    return [{ ...archive, problem: error.message }];
  }
}
