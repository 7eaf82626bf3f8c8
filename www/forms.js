// A page's controls go to the server as one message, and its panels come back as one.
// The next is sent only when the last is drawn, so a drag never builds a queue.

import { drawWaiting, imageOf, showFigure } from "./plots.js";
import { saveFile } from "./files.js";

function send(form, request) {
  const onReply = (reply) => void (reply && form.isConnected && receive(form, reply));
  Shiny.shinyapp.makeRequest("panels", [form.dataset.form, request], onReply, console.error);
}

export function settingsOf(form, prefix = "") {
  const settings = form.kept && !prefix ? { kept: form.kept } : {};
  for (const field of form.querySelectorAll("[name]")) {
    if (!field.name.startsWith(prefix)) continue;
    if (field.type !== "number") settings[field.name] = field.value;
    else if (field.validity.badInput) settings[field.name] = "";
    else settings[field.name] = field.value === "" ? null : field.valueAsNumber;
  }
  return settings;
}

export function applySettings(form, settings) {
  for (const field of form.querySelectorAll("[name]")) {
    if (!Object.hasOwn(settings, field.name)) continue;
    field.value = settings[field.name] ?? "";
    followTyped(field);
  }
  refresh(form);
}

export function refresh(form) {
  form.changed = form.asking;
  if (form.asking) return;
  form.asking = true;
  form.setAttribute("aria-busy", "true");
  const shut = (form.shut = [...form.querySelectorAll(".drawer:not([open])")]);
  for (const drawer of shut) drawer.classList.add("behind");
  const unseen = shut.flatMap((drawer) => [...drawer.querySelectorAll("[data-slot]")].map((slot) => slot.dataset.slot));
  send(form, { settings: settingsOf(form), unseen, downloads: form.downloads?.splice(0) });
}

// A shut drawer's panels do not follow the controls. Once opened, they stay hidden until they have caught up.
export function onToggle({ target }) {
  if (target.matches(".drawer.behind[open]")) refresh(target.closest("form"));
}

export function followTyped(field) {
  if (field.type !== "number") return;
  const box = field.closest(".field");
  const value = field.valueAsNumber;
  if (field.value !== "") box.querySelector("[type=range]").value = value;
  box.classList.toggle("is-unusual", value < field.dataset.usualLow || value > field.dataset.usualHigh);
}

function showPanel(slot, panel) {
  for (let box = slot; box.matches(".panel, .stack, .grid"); box = box.parentElement) box.hidden = false;
  for (const part of ["above", "below"]) {
    const element = slot.querySelector(`.${part}`);
    if (element.shown !== panel[part]) element.innerHTML = element.shown = panel[part];
  }
  slot.querySelector(".downloads").hidden = !panel.downloads.length;
  for (const button of slot.querySelectorAll("[data-kind]")) {
    button.hidden = !panel.downloads.includes(button.dataset.kind);
    button.setAttribute("aria-label", `${button.textContent}: download ${panel.title}`);
  }
  const plot = slot.querySelector(".plot");
  plot.setAttribute("aria-label", [...slot.querySelector(".above").children].map((line) => line.textContent).join(". "));
  showFigure(plot, panel.figure);
}

async function receive(form, reply) {
  const problem = form.querySelector(".problem");
  Object.assign(problem, { textContent: reply.error ?? "", hidden: !reply.error });
  form.classList.toggle("stale", Boolean(reply.error));
  for (const slot of form.querySelectorAll("[data-slot]")) {
    const panel = reply.panels?.[slot.dataset.slot];
    if (panel) showPanel(slot, panel);
  }
  for (const drawer of form.querySelectorAll(".drawer")) drawer.classList.toggle("behind", form.shut.includes(drawer));
  form.asking = false;
  for (const file of reply.files ?? []) save(file);
  // The server works on the next settings while these are drawn.
  if (form.changed) refresh(form);
  if (!window.Plotly) await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  await drawWaiting();
  if (!form.asking) form.removeAttribute("aria-busy");
}

async function save({ name, csv, figure, format }) {
  saveFile(name, figure ? await imageOf(figure, format) : new Blob(["\ufeff", csv]));
}

// A download goes with the settings on screen, so it fails with them if they are invalid.
export function download(button) {
  (button.form.downloads ??= []).push([button.closest("[data-slot]").dataset.slot, button.dataset.kind]);
  refresh(button.form);
}

// An own risk is one patient's, under one control arm, for one time or level.
export function clearOwnRisk(form) {
  const own = form.querySelector("[name=control_risk]");
  if (!own?.value) return;
  own.value = "";
  own.closest(".field").querySelector("[type=range]").value = 0;
  form.querySelector(".cleared").textContent = "Your own risk was cleared, since the patient, the control arm or the endpoint changed.";
}

export function onInput({ target }) {
  if (!target.form?.dataset.form) return;
  const field = target.type === "range" ? target.closest(".field").querySelector("[type=number]") : target;
  if (!field.name) return;
  if (field !== target) field.value = target.value;
  followTyped(field);
  if (field.name.startsWith("patient.") || ["control", "at"].includes(field.name)) clearOwnRisk(target.form);
  if (field.name === "control_risk") target.form.querySelector(".cleared").textContent = "";
  const examples = target.form.querySelector("#example");
  if (examples && field.name.startsWith("patient.")) examples.selectedIndex = examples.length - 1;
  refresh(target.form);
}
