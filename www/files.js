// Browsers drop some of a burst of downloads, so each waits a moment after the last.
const GAP_MS = 150;
let turn = Promise.resolve();

export function saveFile(name, blob) {
  turn = turn.then(() => {
    const href = URL.createObjectURL(blob);
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    return new Promise((next) => setTimeout(next, GAP_MS));
  });
}
