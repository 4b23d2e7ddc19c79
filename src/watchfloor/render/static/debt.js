// Dismissing debt. It is remembered by this browser alone.
import { $, $$, load, save } from "./common.js";

const note = $("#dismissed");
const toggle = $("button", note);

function show() {
  const dismissed = new Set(load("dismissed", []));
  const rows = $$("[data-debt]");
  for (const row of rows) {
    const gone = dismissed.has(row.dataset.debt);
    row.classList.toggle("dismissed", gone);
    row.hidden = gone && toggle.ariaPressed !== "true";
    $("button", row).textContent = gone ? "Restore" : "Dismiss";
  }
  const count = rows.filter((row) => dismissed.has(row.dataset.debt)).length;
  $("span", note).textContent = count;
  note.hidden = !count;
}

addEventListener("click", ({ target }) => {
  if (target === toggle) toggle.ariaPressed = String(toggle.ariaPressed !== "true");
  else if (target.matches(".dismiss")) {
    const dismissed = new Set(load("dismissed", []));
    const key = target.closest("tr").dataset.debt;
    if (!dismissed.delete(key)) dismissed.add(key);
    save("dismissed", [...dismissed].slice(-5000));
  } else return;
  show();
});
show();
