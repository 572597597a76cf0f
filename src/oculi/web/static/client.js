// Calls to the server. They ask for the token when it is needed, and wait their turn when the queue is full.

import { byId } from "./dom.js";

const NO_TOKEN = "The server's token is needed.";
const NO_ANSWER = "Oculi did not answer. Check that it is running, and that the file has not moved or changed.";

let token = "";
let asking = null;
let isDeclined = false;

// Cancelling the question answers it for every file that waits. The user's next action may ask again.
for (const action of ["click", "change", "drop"]) addEventListener(action, () => (isDeclined = false), true);

function askForToken() {
  const dialog = byId("token");
  asking ??= new Promise((resolve, reject) => {
    dialog.querySelector(".problem").hidden = !token;
    dialog.querySelector("form").reset();
    dialog.returnValue = "";
    dialog.onclose = () => {
      asking = null;
      isDeclined = dialog.returnValue !== "given";
      token = isDeclined ? "" : dialog.querySelector("input").value.trim();
      if (isDeclined) reject(new Error(NO_TOKEN));
      else resolve();
    };
    dialog.showModal();
  });
  return asking;
}

/** A value is text, a number, an upload as { file, path }, or a list of uploads. Empty ones are left out. */
function encode(fields) {
  const body = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values ?? []].flat()) {
      if (value.file) body.append(name, value.file, value.path);
      else if (value !== "") body.append(name, value);
    }
  }
  return body;
}

/** Several cases as one form, in which a number before each field says whose it is. */
export function numbered(cases) {
  const fields = cases.flatMap((one, number) => Object.entries(one).map(([name, value]) => [`${number}.${name}`, value]));
  return Object.fromEntries(fields);
}

/** Rejects with a message written for the user. */
export async function post(route, fields, signal) {
  const body = encode(fields);
  while (!isDeclined) {
    const used = token;
    const headers = used ? { Authorization: `Bearer ${used}` } : {};
    const response = await fetch(route, { method: "POST", body, headers, signal }).catch(() => {
      throw new Error(NO_ANSWER);
    });
    if (response.ok) return response;
    if (response.status === 401) {
      if (used === token && !isDeclined) await askForToken();
    } else if (response.status === 503 && response.headers.has("Retry-After")) {
      const seconds = Number(response.headers.get("Retry-After")) || 1;
      await new Promise((resume) => setTimeout(resume, 1000 * seconds));
    } else {
      const refusal = await response.json().catch(() => ({}));
      throw new Error(refusal.detail ?? `The server failed, with status ${response.status}.`);
    }
  }
  throw new Error(NO_TOKEN);
}

/** Post, and read the answer as JSON. It never resolves once `signal` has been aborted. */
export async function ask(route, fields, signal) {
  const answer = await (await post(route, fields, signal)).json();
  signal?.throwIfAborted();
  return answer;
}
