// Example patients, and those kept for comparison. They live in this page only.

import { applySettings, refresh, settingsOf } from "./forms.js";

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

const examplesOf = (form) => [...(form.querySelector("#example")?.options ?? [])].slice(0, -1);

export function keepPatient({ form }) {
  let name = examplesOf(form).find((option) => option.selected)?.text;
  for (let number = 1; !name; number++) if (!form.kept?.[`Patient ${number}`]) name = `Patient ${number}`;
  setKept(form, { ...form.kept, [name]: settingsOf(form, "patient.") });
}

export function keepExamples({ form }) {
  const examples = examplesOf(form).map((option) => [option.text, JSON.parse(option.dataset.settings)]);
  setKept(form, { ...form.kept, ...Object.fromEntries(examples) });
}

export function chooseExample(select) {
  applySettings(select.form, JSON.parse(select.selectedOptions[0].dataset.settings));
}
