// Small conveniences for every page. Everything works without them.

import "./typed.js";

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details.menu[open]")) {
    if (!menu.contains(except)) menu.open = false;
  }
}

document.addEventListener("click", async ({ target }) => {
  closeMenus(target);
  const button = target.closest("[data-copy]");
  if (button) {
    const source = document.getElementById(button.dataset.copy);
    getSelection().selectAllChildren(source); // The clipboard needs HTTPS; a selection does not.
    await navigator.clipboard?.writeText(source.textContent).then(() => (button.textContent = "Copied"));
  }
});

document.addEventListener("keydown", ({ key }) => key === "Escape" && closeMenus(null));

document.addEventListener("change", ({ target }) => {
  if (target.matches("[data-submit]")) target.form.requestSubmit();
  if (target.matches("[data-check-all]")) {
    for (const box of target.form.querySelectorAll(`[name="${target.dataset.checkAll}"]`)) box.checked = target.checked;
  }
});

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// Signing in again in one tab changes the CSRF token, which would fail the forms that are open in the others.
const TOKEN = "csrfmiddlewaretoken";
function renewToken(data) {
  const token = document.cookie.match(/(?:^|; )badcase_csrf=(\w+)/)?.[1];
  if (token && data.has(TOKEN)) data.set(TOKEN, token);
}
document.addEventListener("formdata", ({ formData }) => renewToken(formData), true);
document.addEventListener("htmx:configRequest", ({ detail }) => renewToken(detail.formData));

// htmx shows nothing when a request fails.
document.addEventListener("htmx:afterRequest", ({ detail }) => {
  document.getElementById("offline").hidden = detail.xhr.status > 0 && detail.xhr.status < 400;
});

// A poll reloads the page when its job ends, which would cancel a link that is loading.
// A download looks like leaving but the page stays, so polls are ignored only for a while.
const LEAVING_MS = 5000;
let leavingUntil = 0;
addEventListener("beforeunload", () => (leavingUntil = Date.now() + LEAVING_MS));
document.addEventListener("htmx:beforeOnLoad", (event) => {
  const { requestConfig, xhr } = event.detail;
  const reloads = requestConfig.verb === "get" && xhr.getResponseHeader("HX-Refresh");
  if (reloads && Date.now() < leavingUntil) event.preventDefault();
});
