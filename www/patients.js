// Example patients, and those kept for comparison. They live in this page only.

import { applySettings, clearOwnRisk, refresh, settingsOf } from "./forms.js";

export function setKept(form, kept) {
  const list = form.querySelector(".kept");
  if (!list) return;
  const keep = form.querySelector("[data-action=keep]");
  const entries = Object.entries(kept).slice(0, keep.dataset.most);
  form.kept = Object.fromEntries(entries);
  keep.disabled = entries.length >= keep.dataset.most;
  list.replaceChildren(
    ...entries.map(([name]) => {
      const item = document.createElement("li");
      const button = Object.assign(document.createElement("button"), { type: "button", textContent: `${name} ×` });
      button.setAttribute("aria-label", `Remove ${name}`);
      button.onclick = () => {
        setKept(form, Object.fromEntries(entries.filter(([other]) => other !== name)));
        keep.focus();
      };
      item.append(button);
      return item;
    }),
  );
  refresh(form);
}

const ASKED = /^(patient\..*|treated|control|model|at|trial|control_risk|interval)$/s;
const askedOf = (form) => Object.fromEntries(Object.entries(settingsOf(form)).filter(([key]) => ASKED.test(key)));

export function keepPatient({ form }) {
  const asked = askedOf(form);
  const invalid = [...form.querySelectorAll("[name]:invalid")].some((field) => ASKED.test(field.name));
  const refused = invalid || asked.treated === asked.control;
  form.querySelector(".keeping").textContent = refused ? "Mend the value in error, then keep this patient." : "";
  if (refused) return;
  const typed = form.querySelector("#kept-name");
  const chosen = form.querySelector("#example")?.selectedOptions[0];
  const wanted = typed.value.trim() || (chosen?.matches("[data-example]") ? chosen.text : "");
  const isTaken = (name) => Object.hasOwn(form.kept ?? {}, name);
  let name = wanted;
  for (let n = wanted ? 2 : 1; !name || isTaken(name); n++) name = wanted ? `${wanted} (${n})` : `Patient ${n}`;
  typed.value = "";
  setKept(form, { ...form.kept, [name]: asked });
}

export function keepExamples({ form }) {
  const shared = { ...askedOf(form), control_risk: null };
  const examples = [...form.querySelectorAll("[data-example]")]
    .filter((option) => !Object.hasOwn(form.kept ?? {}, option.text))
    .map((option) => [option.text, { ...shared, ...JSON.parse(option.dataset.settings) }]);
  setKept(form, { ...form.kept, ...Object.fromEntries(examples) });
}

// The last option, the user's own patient, sets nothing and so matches any.
export function nameExample(select) {
  const shown = settingsOf(select.form);
  const isShown = ([key, value]) => String(shown[key]) === String(value);
  select.selectedIndex = [...select.options].findIndex((x) => Object.entries(JSON.parse(x.dataset.settings)).every(isShown));
}

export function chooseExample(select) {
  const settings = JSON.parse(select.selectedOptions[0].dataset.settings);
  if (Object.keys(settings).length) clearOwnRisk(select.form);
  applySettings(select.form, settings);
}

document.addEventListener("click", ({ target }) => {
  if (target.dataset.action !== "swap") return;
  const { treated, control } = settingsOf(target.form);
  clearOwnRisk(target.form);
  applySettings(target.form, { treated: control, control: treated });
});

// In a factorial trial only some arms can be compared: when one changes set, the other follows.
document.addEventListener(
  "input",
  ({ target }) => {
    const name = { treated: "control", control: "treated" }[target.name];
    const set = name && target.selectedOptions?.[0]?.dataset.set;
    const other = set && target.form.elements[name];
    if (!other || other.selectedOptions[0].dataset.set === set) return;
    other.value = [...other.options].find((x) => x.dataset.set === set && x.value !== target.value).value;
  },
  { capture: true },
);
