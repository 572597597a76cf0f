// Calls to the server: they ask for the token when it is needed, and wait their turn when the queue is full.

let token = "";
let asking = null;

function askForToken() {
  const dialog = document.getElementById("token");
  asking ??= new Promise((resolve, reject) => {
    dialog.querySelector(".problem").hidden = !token;
    dialog.querySelector("form").reset();
    dialog.returnValue = "";
    dialog.onclose = () => {
      asking = null;
      token = dialog.querySelector("input").value.trim();
      if (dialog.returnValue === "given") return resolve();
      token = "";
      reject(new Error("The server's token is needed."));
    };
    dialog.showModal();
  });
  return asking;
}

/** Post the fields that have a value. Rejects with a message written for the user. */
export async function post(route, fields, signal) {
  const body = new FormData();
  for (const [name, value] of Object.entries(fields)) if (value) body.append(name, value);
  for (;;) {
    const used = token;
    const headers = used ? { Authorization: `Bearer ${used}` } : {};
    const response = await fetch(route, { method: "POST", body, headers, signal }).catch(() => {
      throw new Error("Oculi did not answer. Check that it is running, and that the file has not moved or changed.");
    });
    if (response.ok) return response;
    if (response.status === 401) {
      if (used === token) await askForToken();
    } else if (response.status === 503 && response.headers.has("Retry-After")) {
      await new Promise((resume) => setTimeout(resume, 1000 * (Number(response.headers.get("Retry-After")) || 1)));
    } else {
      const refusal = await response.json().catch(() => ({}));
      throw new Error(refusal.detail ?? `The server failed, with status ${response.status}.`);
    }
  }
}
