// Review by keyboard. An element names its key in data-key; verdict.js adds the stages and causes.

const TYPING = "textarea, select, input:not([type=radio], [type=checkbox], [type=hidden])";
let leaving = false;

// A second Enter must not land on a case that the reviewer has not seen.
addEventListener("submit", (event) => {
  if (leaving) event.preventDefault();
  else if (!event.defaultPrevented) leaving = true;
});
addEventListener("pageshow", () => (leaving = false));

function press(element) {
  if (element.matches(TYPING)) return element.focus();
  element.click();
  const field = element.matches("summary") && element.parentElement.querySelector(TYPING);
  if (field) {
    field.focus();
    field.select();
  }
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.isComposing || event.altKey) return;
  const withCommand = event.ctrlKey || event.metaKey;
  if (target.matches(TYPING)) {
    if (key === "Escape") target.blur();
    if (!(key === "Enter" && withCommand && target.form?.id === "verdict")) return;
  } else if (withCommand || (key === "Enter" && target.matches("a, button, summary"))) {
    return;
  }
  if (key === "Enter") event.preventDefault();
  if (leaving || event.repeat || document.querySelector(".htmx-request")) return;
  if (document.querySelector(":popover-open") && key !== "?" && key !== "y") return;

  const unclaimed = document.dispatchEvent(new CustomEvent("reviewkey", { detail: key, cancelable: true }));
  const element = unclaimed && document.querySelector(`[data-key="${CSS.escape(key)}"]`);
  if (element) press(element);
  if (element || !unclaimed) event.preventDefault();
});
