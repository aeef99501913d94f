// Keeps the verdict form's steps and cause in agreement, saves its draft, and renews the lease.

const STEPS = ["extraction", "retrieval", "judgement"];
const RENEW_MS = 30_000;
const form = () => document.getElementById("verdict");
const group = (stage) => form().querySelector(`[data-stage="${stage}"]`);
const stageOf = (radio) => radio?.closest("[data-stage]").dataset.stage;
const chosenCause = () => form().querySelector("[name=cause]:checked");

function showStage(stage) {
  for (const details of form().querySelectorAll("[data-stage]")) details.open = details === group(stage);
  if (stageOf(chosenCause()) !== stage && chosenCause()) chosenCause().checked = false;
}

// Setting a radio group's value to "" does nothing, and that is the value of a step not taken.
function setStep(name, value) {
  form().querySelector(`[name="${name}"][value="${value}"]`).checked = true;
}

function stepsFor(stage) {
  const failed = STEPS.indexOf(stage);
  STEPS.forEach((name, index) => {
    const { value } = form().elements[name];
    if (stage === "unknown") {
      if (value === "failed" || (value === "ok" && name === "judgement")) setStep(name, "unknown");
    } else if (index < failed) setStep(name, value === "unknown" ? "unknown" : "ok");
    else setStep(name, index === failed ? "failed" : "");
  });
}

function pick(radio) {
  if (!radio) return; // A retired cause is no longer offered.
  radio.checked = true;
  showStage(stageOf(radio));
  stepsFor(stageOf(radio));
  changed();
}

function pickStage(stage) {
  if (stage === "unknown") return pick(document.getElementById("cause-unknown"));
  showStage(stage);
  stepsFor(stage);
  changed();
}

// Straight after a stage's key, any key may name one of its causes. Otherwise only digits do.
let afterStage = false;
document.addEventListener("reviewkey", (event) => {
  if (!form()) return;
  const key = CSS.escape(event.detail);
  const side = document.querySelector(`[data-side="${key}"]`);
  const cause = form().querySelector(`[open] [data-cause-key="${key}"]`);
  const stage = form().querySelector(`[data-stage-key="${key}"]`);
  const wasAfterStage = afterStage;
  afterStage = false;
  if (cause && wasAfterStage) pick(cause);
  else if (side) side.click();
  else if (cause && /\d/.test(event.detail)) pick(cause);
  else if (stage) {
    pickStage(stageOf(stage));
    afterStage = true;
  } else if (event.detail === "Enter" && !chosenCause()) {
    (form().querySelector("[open] [name=cause]") ?? form().querySelector("summary")).focus();
  } else return;
  event.preventDefault();
});

document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-pick]");
  if (!button) return;
  pick(document.getElementById(`cause-${button.dataset.pick}`));
  button.dataset.steps?.split(",", 3).forEach((value, index) => setStep(STEPS[index], value));
  setTimeout(() => document.activeElement.blur()); // So that Enter confirms, and does not press a button.
});

// A click on a tab is its key. The open tab never closes, so the ticked cause is always on screen.
document.addEventListener("click", (event) => {
  const tab = event.target.closest("[data-stage-key]");
  if (!tab) return;
  event.preventDefault();
  if (!tab.parentElement.open) pickStage(stageOf(tab));
  if (event.detail) tab.blur(); // After the mouse, Enter confirms.
});

// The browser opens a tab by itself to show what a search of the page has found.
document.addEventListener(
  "toggle",
  ({ target }) => {
    const isHiding = target.matches("[data-stage][open]") && chosenCause() && !target.contains(chosenCause());
    if (isHiding) pickStage(target.dataset.stage);
  },
  true,
);

document.addEventListener("restored", ({ target }) => {
  if (target !== form()) return;
  if (chosenCause()) showStage(stageOf(chosenCause()));
  changed();
});

document.addEventListener("input", ({ target }) => {
  if (!form() || target.form !== form()) return;
  const failed = STEPS.find((name) => form().elements[name].value === "failed");
  if (target.name === "cause") return pick(target);
  if (STEPS.includes(target.name) && failed) showStage(failed);
  changed();
});

let isChanged = false;
let timer;

function changed() {
  isChanged = true;
  if (form().dataset.lease) form().dataset.lease = "held";
  clearTimeout(timer);
  timer = setTimeout(keep, 400);
}

async function keep() {
  const current = form();
  if (!current || !(isChanged || current.dataset.lease === "held")) return;
  const body = new FormData(current);
  if (isChanged) body.set("changed", "1");
  isChanged = false;
  try {
    const { held } = await (await fetch(current.dataset.keep, { method: "POST", body, keepalive: true })).json();
    if (current.dataset.lease) document.getElementById("lost").hidden = held;
    showUnsaved(false);
  } catch {
    showUnsaved(true);
    isChanged ||= body.has("changed"); // The next beat tries again.
  }
}

function showUnsaved(isUnsaved) {
  document.getElementById("unsaved")?.toggleAttribute("hidden", !isUnsaved);
}

// Steps that are about to be worked out again must not be saved over the new ones.
document.addEventListener("htmx:beforeRequest", () => clearTimeout(timer));

const beat = setInterval(keep, RENEW_MS);
addEventListener("pagehide", () => isChanged && keep());
addEventListener("submit", ({ target }) => {
  if (target !== form()) return;
  clearTimeout(timer); // The form itself carries the draft now.
  clearInterval(beat);
  isChanged = false;
});
