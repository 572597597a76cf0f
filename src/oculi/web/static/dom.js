// Small things that every part of the page does. Text always goes in as text, never as markup.

export const byId = (id) => document.getElementById(id);

/** What the server wrote into the page: limits, CSV columns, and the words for each triage. */
export const settings = JSON.parse(byId("settings").textContent);

export function clone(template) {
  return byId(template).content.firstElementChild.cloneNode(true);
}

export function make(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}

/** Show `text` in an element, or hide the element if there is none. */
export function say(element, text) {
  element.textContent = text ?? "";
  element.hidden = !text;
}

export function list(element, lines) {
  element.replaceChildren(...lines.map((line) => make("li", { textContent: line })));
  element.hidden = !lines.length;
}

/** Give a badge its triage's colour and shape, and its word unless `text` replaces that. */
export function showTriage(badge, triage, text = settings.triageWords[triage]) {
  badge.dataset.tone = triage;
  say(badge, text);
}

export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export function save(blob, name) {
  const link = make("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

/** Compares two things by their `urgency`, a list of numbers from the server. The most urgent sorts first. */
export function byUrgency(first, second) {
  return first.urgency.map((part, place) => part - second.urgency[place]).find(Boolean) ?? 0;
}

/** Put `element` into `parent` before `next`. Moving it would drop the focus, so do that only if need be. */
export function putBefore(parent, element, next) {
  if (element.parentElement === parent && element.nextElementSibling === next) return;
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  parent.insertBefore(element, next);
  focused?.focus({ preventScroll: true });
  focused?.scrollIntoView({ block: "nearest" });
}
