// What the page's buttons do: saved views, links and printing. Other modules do the rest.

import "./doses.js";
import { saveFile } from "./files.js";
import { download, onInput, onToggle } from "./forms.js";
import { go, place, settingsByPage, studies } from "./navigation.js";
import { chooseExample, keepExamples, keepPatient } from "./patients.js";
import "./placed_plots.js";

const VIEW_FORMAT = 1;
const SAID_MS = 12_000;
const one = (selector) => document.querySelector(selector);
let saidTimer;

function say(text) {
  one("#said").textContent = text;
  clearTimeout(saidTimer);
  saidTimer = setTimeout(() => one("#said").replaceChildren(), SAID_MS);
}

function saveView() {
  if (!one("[data-study] form")) return say("Choose a study first.");
  const { title } = one("[data-study]").dataset;
  const view = { effectlens_view: VIEW_FORMAT, ...place(), title, pages: settingsByPage() };
  saveFile("effectlens-view.json", new Blob([JSON.stringify(view, null, 2)]));
}

async function readView(file) {
  const view = file.size < 2 ** 20 && (await file.text().then(JSON.parse).catch(() => null));
  if (view?.effectlens_view !== VIEW_FORMAT || !view.pages) return say("That is not a view that this EffectLens saved.");
  const titled = [...studies.options].filter((option) => option.value && option.dataset.title === view.title);
  const study = titled.find((option) => option.value === view.study) ?? titled[0];
  if (!study) return say(`That view is of “${view.title}”, which is not open here.`);
  say(`Restored the view of “${study.text}”.`);
  go({ study: study.value, page: view.page, settings: view.pages });
}

async function copyLink() {
  if (studies.selectedOptions[0].matches("[data-own]")) {
    return say("No link was copied: your fit is private to this tab. To share it, save its file and send that.");
  }
  const isCopied = await navigator.clipboard?.writeText(location.href).then(() => true, () => false);
  const link = "link to this study and page, with no patient values";
  say(isCopied ? `Copied a ${link}.` : `Copy this ${link}: ${location.href}`);
}

function refuseLargeUpload(event) {
  const limit = event.target.closest(".upload")?.dataset.limit;
  if (!limit || !(event.target.files[0]?.size > limit)) return;
  event.stopPropagation();
  event.target.closest(".input-group").querySelector("[type=text]").value = `Too large: the limit is ${limit / 2 ** 20} MB`;
}

const actions = {
  download,
  keep: keepPatient,
  "keep-examples": keepExamples,
  print: () => print(),
  save: saveView,
  restore: () => one("[data-role=view]").click(),
  link: copyLink,
  study: ({ value }) => go({ ...place(), study: value }),
};

document.addEventListener("input", onInput);
document.addEventListener("toggle", onToggle, true);
document.addEventListener("submit", (event) => event.preventDefault());
document.addEventListener("click", ({ target }) => actions[target.dataset.action]?.(target));
document.addEventListener("change", refuseLargeUpload, true);
document.addEventListener("change", ({ target }) => {
  if (target.id === "example") chooseExample(target);
  if (target.dataset.role === "view" && target.files.length) readView(target.files[0]).finally(() => (target.value = ""));
});
// Leaving would end a fit that is under way.
addEventListener("beforeunload", (event) => {
  if (one("main:not(.offline) [data-page=fit] .running")) event.preventDefault();
});

$(document).on("shiny:disconnected", () => {
  one("#offline").hidden = false;
  one("main").classList.add("offline");
});
