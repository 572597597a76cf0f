// The one place for a problem that belongs to no photograph.

import { byId, say } from "./dom.js";

/** Do `work`, and show its error if it fails. */
export async function report(work) {
  say(byId("problem"), "");
  try {
    await work();
  } catch (error) {
    say(byId("problem"), error.message);
    byId("problem").scrollIntoView({ block: "nearest" });
  }
}
