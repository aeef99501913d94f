// Puts back what was typed when its page is replaced: by a swap, by another form's answer, by a refusal,
// or by signing in again. It waits in this tab's sessionStorage, for the same member only.

const FIELDS = "textarea, select:not([multiple]), input:not([type=hidden], [type=password], [type=file])";
const member = document.querySelector(".account summary")?.textContent;
const slot = (kind, where) => JSON.stringify([kind, member, where]);
const thisPage = slot("page", location.pathname + location.search);
const LEFT = "page left";

const isTick = (field) => field.type === "checkbox" || field.type === "radio";
const isText = (field) => !isTick(field) && !field.options;
const valueOf = (field) => (isTick(field) ? field.checked : field.value);
const actionOf = (form) => form.getAttribute("action") ?? location.pathname;
const isPosted = (form) => form?.getAttribute("method") === "post";
// The server saves such a form as it is filled in, so what it serves next is only an earlier state of it.
const isDraft = (field) => "draft" in field.form.dataset;

function served(field) {
  if (field.options) return (field.querySelector("[selected]") ?? field.options[0])?.value ?? "";
  return isTick(field) ? field.defaultChecked : field.defaultValue;
}

// By a key that is the same each time the page is served.
function fields() {
  const found = new Map();
  for (const field of document.querySelectorAll(FIELDS)) {
    if (!field.name || !isPosted(field.form)) continue;
    let key = [actionOf(field.form), field.form.dataset.draft, field.name, isTick(field) && field.value].join(" ");
    while (found.has(key)) key += "+";
    found.set(key, field);
  }
  return found;
}

function collect(sentForm) {
  return [...fields()]
    .filter(([, field]) => valueOf(field) !== served(field) || (isDraft(field) && isTick(field)))
    .map(([key, field]) => ({
      key,
      value: valueOf(field),
      served: served(field),
      isText: isText(field),
      isSent: field.form === sentForm,
    }));
}

const unsentText = (entries) => entries.filter((entry) => entry.isText && !entry.isSent);

// Returns those that have no place: their field is gone, or holds somebody's newer value.
function restore(entries) {
  const present = fields();
  const forms = new Set();
  const homeless = entries.filter((entry) => {
    const field = present.get(entry.key);
    if (field && valueOf(field) === entry.value) return false;
    if (!field || !(isDraft(field) || served(field) === entry.served)) return true;
    field[isTick(field) ? "checked" : "value"] = entry.value;
    if (entry.isText) field.closest("details")?.setAttribute("open", "");
    forms.add(field.form);
    return false;
  });
  for (const form of forms) form.dispatchEvent(new Event("restored", { bubbles: true }));
  return homeless;
}

function say(text, quoted) {
  const notice = Object.assign(document.createElement("div"), { className: "notice warning", role: "status" });
  notice.append(text);
  if (quoted) notice.append(Object.assign(document.createElement("p"), { className: "said", textContent: quoted }));
  document.getElementById("offline").after(notice);
}

function quote(entries) {
  const shown = document.querySelector("main").textContent;
  for (const { isText, value } of entries) {
    if (isText && !shown.includes(value.trim())) say("The page has changed since you typed this, which is not saved:", value);
  }
}

// Leaving the page

function leave(sentForm) {
  if (!member) return;
  sessionStorage.setItem(thisPage, JSON.stringify({ entries: collect(sentForm), isSending: Boolean(sentForm) }));
  sessionStorage.setItem(LEFT, thisPage);
}

addEventListener("submit", ({ target, defaultPrevented }) => {
  if (defaultPrevented || !isPosted(target)) return;
  if (target.closest(".account")) return sessionStorage.clear(); // Signing out.
  leave(target);
  if (target.querySelector("[data-kept]")) sessionStorage.removeItem(slot("kept", actionOf(target)));
});

document.addEventListener("htmx:beforeOnLoad", ({ detail: { xhr, elt } }) => {
  if (xhr.getResponseHeader("HX-Redirect") || xhr.getResponseHeader("HX-Refresh")) leave(isPosted(elt) ? elt : null);
});

function arrive() {
  const left = sessionStorage.getItem(LEFT);
  sessionStorage.removeItem(LEFT);
  // Signing in and the error pages are outside any project. Any other page means that the form was taken.
  if (left && left !== thisPage && document.querySelector("nav[aria-label=Main]")) sessionStorage.removeItem(left);
  const saved = JSON.parse(sessionStorage.getItem(thisPage));
  sessionStorage.removeItem(thisPage);
  if (saved) {
    const wasInterrupted = left !== thisPage;
    const wasRefused = document.querySelector(".notice.error:not([hidden])");
    quote(restore(wasInterrupted || wasRefused ? saved.entries : unsentText(saved.entries)));
    if (wasInterrupted && saved.isSending) say("What you last sent from this page may not have gone through. Check it, and send it again.");
  }
  // A field with data-kept waits for its writer however they left.
  for (const field of document.querySelectorAll("[data-kept]")) {
    field.value ||= sessionStorage.getItem(slot("kept", actionOf(field.form))) ?? "";
  }
}

document.addEventListener("DOMContentLoaded", arrive);
addEventListener("pageshow", ({ persisted }) => persisted && sessionStorage.removeItem(thisPage)); // Back kept it all.
document.addEventListener("input", ({ target }) => {
  if (target.matches("[data-kept]")) sessionStorage.setItem(slot("kept", actionOf(target.form)), target.value);
});

// Swaps. A field may be missing from one, while the page waits for a job, and come back in a later one.

let waiting = [];
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.shouldSwap) waiting.push(...unsentText(collect(detail.requestConfig.elt)));
});
document.addEventListener("htmx:afterSwap", () => {
  waiting = restore(waiting);
  if (!document.querySelector("[hx-get]")) quote(waiting.splice(0));
});
