// Putting a covariate's levels in order, on the Fit page. A hidden input tells the server.

document.addEventListener("click", ({ target }) => {
  const item = target.closest(".ordering li");
  if (!item || !target.dataset.move) return;
  // Its neighbour is what moves, so that the button keeps the focus.
  if (target.dataset.move === "up") item.after(item.previousElementSibling ?? "");
  else item.before(item.nextElementSibling ?? "");
  const input = item.closest(".ordering").querySelector("input");
  input.value = [...item.parentElement.children].map((each) => each.dataset.position).join(" ");
  input.dispatchEvent(new Event("change", { bubbles: true }));
});
