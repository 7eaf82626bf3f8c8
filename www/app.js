// Tabs, the choice of study, and saved views. The address names a study and a page, never a patient.

import { saveFile } from "./files.js";
import { applySettings, download, followTyped, onInput, receive, refresh, settingsOf } from "./forms.js";
import { chooseExample, keepExamples, keepPatient, setKept } from "./patients.js";

const VIEW_FORMAT = 1;
const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const say = (text) => (one("#said").textContent = text);
const studies = one("[data-role=study]");
const linked = new URLSearchParams(location.hash.slice(1));
let page = linked.get("page");
let pendingView;
const left = new Map(); // Each study's view, as it was when another was chosen.

function chooseStudy(name) {
  if ([...studies.options].some((option) => option.value === name)) studies.value = name;
  Shiny.setInputValue("study_name", studies.value, { priority: "event" });
}

function showPage(name) {
  const sections = all("[data-page]").filter(
    (section) => section.dataset.page !== "score" || one("[data-study]").dataset.kind === "arms",
  );
  const shown = sections.find((section) => section.dataset.page === name) ?? sections[0];
  page = one("main").dataset.shown = shown.dataset.page;
  for (const section of all("[data-page]")) section.hidden = section !== shown;
  for (const each of all("[data-study] > p")) each.hidden = page === "fit";
  studies.hidden = page === "fit";
  const hadFocus = one("nav").contains(document.activeElement);
  one("nav").replaceChildren(
    ...sections.map((section) => {
      const tab = Object.assign(document.createElement("button"), { textContent: section.ariaLabel });
      if (section === shown) tab.setAttribute("aria-current", "page");
      tab.onclick = () => showPage(section.dataset.page);
      return tab;
    }),
  );
  if (hadFocus) one("nav [aria-current]").focus();
  $(shown).trigger("shown");
  history.replaceState(null, "", `#${new URLSearchParams({ study: studies.value, page })}`);
  startForms();
}

function startForms() {
  for (const form of all("[data-page]:not([hidden]) form:not([data-started])")) {
    form.dataset.started = "";
    form.querySelectorAll("[name]").forEach(followTyped);
    refresh(form);
  }
}

function currentView() {
  const pages = all("[data-study] form").map((form) => [form.parentElement.dataset.page, settingsOf(form)]);
  const { study, title } = one("[data-study]").dataset;
  return { effectlens_view: VIEW_FORMAT, study, title, page, pages: Object.fromEntries(pages) };
}

const saveView = () => saveFile("effectlens-view.json", new Blob([JSON.stringify(currentView(), null, 2)]));

function switchStudy() {
  if (one("[data-study]")) left.set(one("[data-study]").dataset.study, currentView());
  pendingView = left.has(studies.value) && { ...left.get(studies.value), page };
  say("");
  chooseStudy(studies.value);
}

async function readView(file) {
  const view = file.size < 2 ** 20 && (await file.text().then(JSON.parse).catch(() => null));
  if (view?.effectlens_view !== VIEW_FORMAT || !view.pages) return say("That is not a view that this EffectLens saved.");
  const titled = [...studies.options].filter((option) => option.dataset.title === view.title);
  const study = titled.find((option) => option.value === view.study) ?? titled[0];
  if (!study) return say(`That view is of “${view.title}”, which is not open here.`);
  say(`Restored the view of “${study.text}”.`);
  if (study.selected) return applyView(view);
  pendingView = view;
  chooseStudy(study.value);
}

function applyView(view) {
  for (const form of all("[data-study] form")) {
    const settings = view.pages[form.parentElement.dataset.page] ?? {};
    applySettings(form, settings);
    setKept(form, settings.kept ?? {});
  }
  const examples = one("#example");
  if (examples) examples.selectedIndex = examples.length - 1;
  showPage(view.page);
}

async function copyLink() {
  await navigator.clipboard?.writeText(location.href).catch(() => {});
  say(`Link to this study and page, with no patient values: ${location.href}`);
}

function refuseLargeUpload(event) {
  const limit = event.target.closest(".upload")?.dataset.limit;
  if (!limit || !(event.target.files[0]?.size > limit)) return;
  event.stopPropagation();
  event.target.closest(".input-group").querySelector("[type=text]").value = `Too large: the limit is ${limit / 2 ** 20} MB`;
}

function openOwnFit({ name, title }) {
  studies.querySelector(`[value=${name}]`)?.remove();
  studies.add(new Option(`Your fit: ${title}`, name));
  studies.lastElementChild.dataset.title = title;
  page = null;
  left.delete(name);
  chooseStudy(name);
}

const actions = {
  download,
  keep: keepPatient,
  "keep-examples": keepExamples,
  print: () => print(),
  save: saveView,
  restore: () => one("[data-role=view]").click(),
  link: copyLink,
};

document.addEventListener("input", onInput);
document.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("click", ({ target }) => actions[target.dataset.action]?.(target));
document.addEventListener("change", refuseLargeUpload, true);
document.addEventListener("change", ({ target }) => {
  if (target === studies) switchStudy();
  if (target.id === "example") chooseExample(target);
  if (target.dataset.role === "view" && target.files.length) readView(target.files[0]).finally(() => (target.value = ""));
});

new MutationObserver(() => {
  const study = one("[data-study]:not([data-started])");
  if (!study) return startForms();
  study.dataset.started = "";
  document.title = `${study.dataset.title} · EffectLens`;
  showPage(page);
  if (pendingView) applyView(pendingView);
  pendingView = null;
}).observe(one("main"), { childList: true, subtree: true });

Shiny.addCustomMessageHandler("effectlens", (reply) => void receive(reply));
Shiny.addCustomMessageHandler("own-fit", openOwnFit);
Shiny.initializedPromise.then(() => chooseStudy(linked.get("study")));
$(document).on("shiny:disconnected", () => {
  one("#offline").hidden = false;
  one("main").classList.add("offline");
});
