// The Debt page: dismissing an item, and bringing it back. Only this browser remembers it.
import { find, findAll } from "../lib/dom.js";
import { load, save } from "../lib/storage.js";

const DISMISSED = "dismissed";
const MAX_DISMISSED = 5000;

const note = find("#dismissed");
const showDismissedButton = find("button", note);

function loadDismissed() {
  return new Set(load(DISMISSED, []));
}

function showsDismissed() {
  return showDismissedButton.ariaPressed === "true";
}

/** Hide or grey the rows that are dismissed, and say how many of this page's are. */
function showRows() {
  const dismissed = loadDismissed();
  let count = 0;
  for (const row of findAll("[data-debt]")) {
    const isDismissed = dismissed.has(row.dataset.debt);
    row.classList.toggle("dismissed", isDismissed);
    row.hidden = isDismissed && !showsDismissed();
    find("button", row).textContent = isDismissed ? "Restore" : "Dismiss";
    if (isDismissed) count += 1;
  }
  find("span", note).textContent = count;
  note.hidden = count === 0;
}

function dismissOrRestore(row) {
  const dismissed = loadDismissed();
  const key = row.dataset.debt;
  if (dismissed.has(key)) {
    dismissed.delete(key);
  } else {
    dismissed.add(key);
  }
  save(DISMISSED, [...dismissed].slice(-MAX_DISMISSED));
  showRows();
}

showDismissedButton.addEventListener("click", () => {
  showDismissedButton.ariaPressed = String(!showsDismissed());
  showRows();
});
for (const button of findAll(".dismiss")) {
  button.addEventListener("click", () => dismissOrRestore(button.closest("tr")));
}
showRows();
