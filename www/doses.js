// A dose is the chosen drug's own, so its slider changes with the drug.

const scaleBox = (form) => form?.querySelector("[data-scales]");
const scaleOf = (form) => JSON.parse(scaleBox(form).dataset.scales)[form.elements.drug.value];

// A dose that the user set stays if the new drug's data reaches it; any other becomes the usual.
function followDrug({ target }) {
  const box = scaleBox(target.form);
  if (box?.contains(target)) box.isSet = true;
  if (!box || target.name !== "drug") return;
  const { usual, largest } = scaleOf(target.form);
  const { dose, up_to: end } = target.form.elements;
  box.isSet &&= dose.valueAsNumber <= largest;
  if (!box.isSet) dose.value = usual;
  end.value = "";
  // A drug is not compared with itself.
  const other = target.form.elements.other_drug;
  if (other?.value === target.value) other.selectedIndex = (other.selectedIndex + 1) % other.length;
  fitSliders(target.form);
}

function fitSliders(form) {
  if (!scaleBox(form) || !form.elements.drug) return;
  const { usual, step, largest } = scaleOf(form);
  const { drug, dose, up_to: end } = form.elements;
  if (form.fittedTo === drug.value) return;
  form.fittedTo = drug.value;
  for (const [field, min, resting] of [[dose, 0, usual], [end, step, largest]]) {
    const slider = field.closest(".field").querySelector("[type=range]");
    Object.assign(slider, { min, max: largest, step, value: field.value || resting });
  }
  for (const picked of form.querySelectorAll("[data-dose-of]")) {
    picked.hidden = picked.dataset.doseOf === drug.value;
  }
}

// While capturing, so that the dose is right before the form is sent.
document.addEventListener("input", followDrug, true);
// A restored view changes the drug with no event, but the form is then sent.
new MutationObserver((changes) => changes.forEach(({ target }) => fitSliders(target))).observe(document.body, {
  subtree: true,
  attributeFilter: ["aria-busy"],
});
