// Which study and page are on screen. Tabs, the list of studies and the address all lead through go().

import { keepToken, readAddress, readToken, writeAddress } from "./address.js";
import { applySettings, followTyped, refresh, settingsOf } from "./forms.js";
import { nameExample, setKept } from "./patients.js";

const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
export const studies = one("[data-role=study]");
const firstStudy = one("[data-role=study] option:enabled").value;
const left = new Map(); // Each study's settings, as they were when another was chosen.
let here = {};

export const place = () => here;

// The settings of each page of the study on screen, by page.
export function settingsByPage() {
  return Object.fromEntries(all("[data-study] form").map((form) => [form.parentElement.dataset.page, settingsOf(form)]));
}

function applyByPage(pages) {
  for (const form of all("[data-study] form")) {
    const settings = pages[form.parentElement.dataset.page] ?? {};
    applySettings(form, settings);
    setKept(form, settings.kept ?? {});
  }
  if (one("#example")) nameExample(one("#example"));
}

// Without a page, it goes to the study's first. Any settings given replace those of its pages.
export function go({ study, page, settings }, { isStep = true } = {}) {
  const isOther = study !== here.study;
  if (isOther && one("[data-study] form")) left.set(one("[data-study]").dataset.study, settingsByPage());
  if (settings) left.set(study, settings);
  here = { study, page };
  writeAddress(here, { isStep });
  if (isOther) askForStudy();
  else if (settings) applyByPage(settings);
  showPage();
}

function askForStudy() {
  if (one("main.offline")) return location.reload();
  // At once, so that one study's numbers never stand under another's name.
  clearStudy();
  Shiny.setInputValue("study_name", here.study, { priority: "event" });
}

function clearStudy() {
  Shiny.unbindAll(one("#study"));
  one("#study").replaceChildren();
}

function showPage() {
  const study = one("[data-study]");
  studies.value = [...studies.options].some((option) => option.value === here.study) ? here.study : "";
  if (!study) {
    if (here.page !== "fit") for (const section of all("[data-page]")) section.hidden = true;
    return;
  }
  const { kind, title } = study.dataset;
  const sections = all("[data-page]").filter((section) => section.dataset.page !== "score" || kind === "arms");
  const shown = sections.find((section) => section.dataset.page === here.page) ?? sections[0];
  const page = (one("main").dataset.shown = shown.dataset.page);
  if (page !== "absent") writeAddress((here = { ...here, page }));
  for (const section of all("[data-page]")) section.hidden = section !== shown;
  for (const each of all("[data-study] > p")) each.hidden = page === "fit";
  studies.hidden = page === "fit";
  document.title = [shown.ariaLabel, page !== "fit" && title, "EffectLens"].filter(Boolean).join(" · ");
  showTabs(sections, shown);
  if (!study.contains(shown)) Shiny.setInputValue("own_page", page);
  $(shown).trigger("shown");
  startForms();
}

function showTabs(sections, shown) {
  const hadFocus = one("nav").contains(document.activeElement);
  one("nav").replaceChildren(
    ...sections.map((section) => {
      const tab = Object.assign(document.createElement("button"), { textContent: section.ariaLabel });
      if (section === shown) tab.setAttribute("aria-current", "page");
      tab.onclick = () => go({ ...here, page: section.dataset.page });
      return tab;
    }),
  );
  if (hadFocus) one("nav [aria-current]").focus();
}

function startForms() {
  for (const form of all("[data-page]:not([hidden]) form:not([data-started])")) {
    form.dataset.started = "";
    form.querySelectorAll("[name]").forEach(followTyped);
    refresh(form);
  }
}

function followAddress() {
  const { study, page } = readAddress();
  go({ study: study || firstStudy, page }, { isStep: false });
}

// A new fit replaces the last one on every page, but does not interrupt the reading of another study.
function listOwnFit({ name, title, token, isNew }) {
  keepToken(token);
  studies.querySelector("[data-own]")?.remove();
  studies.add(new Option(`Your fit: ${title}`, name));
  Object.assign(studies.lastElementChild.dataset, { title, own: "" });
  left.delete(name);
  if (isNew && here.study === name) askForStudy();
  const study = isNew && here.page === "fit" ? name : here.study;
  go({ ...here, study }, { isStep: false });
}

new MutationObserver(() => {
  const study = one("[data-study]:not([data-started])");
  if (!study) return startForms();
  if (study.dataset.study !== here.study) return clearStudy(); // Another was chosen meanwhile.
  study.dataset.started = "";
  if (left.has(here.study)) applyByPage(left.get(here.study));
  showPage();
}).observe(one("main"), { childList: true, subtree: true });

studies.addEventListener("change", () => go({ ...here, study: studies.value }));
Shiny.addCustomMessageHandler("own-fit", listOwnFit);
Shiny.addCustomMessageHandler("explore", ({ name }) => go({ study: name }));
Shiny.initializedPromise.then(() => {
  Shiny.setInputValue("own_fit_token", readToken());
  followAddress();
  addEventListener("hashchange", followAddress);
});
// A page that Back brings out of the browser's cache has lost its connection.
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
