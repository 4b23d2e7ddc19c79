// The insides of rows, which are fetched on demand: a call's input and output, raw records, the rest of a long message.
import { find } from "../../lib/dom.js";
import { failureNotice, fetchPart, query } from "./parts.js";
import { positionOf, readingLine } from "./viewport.js";

/** For each open `details`, the fetch that fills it. */
const fillings = new WeakMap();

export function startInsides() {
  const list = find(".rows");
  const tellStyles = () => list.style.setProperty("--reading-line", `${readingLine()}px`);
  new ResizeObserver(tellStyles).observe(find(".tools"));
  // A toggle does not bubble, so it is caught on its way down.
  list.addEventListener("toggle", ({ target }) => onToggle(target), { capture: true });
  list.addEventListener("click", ({ target }) => {
    if (target.matches(".whole")) showWholeMessage(target.closest(".row"));
  });
}

/** Whether the reader has opened a row: a line to its parts, or a long message to its end. */
export function isOpen(row) {
  return Boolean(find('details[data-view="parts"][open], .prose.all', row));
}

/** Open a row as the reader would, and wait until its inside is there. */
export async function openRow(row) {
  const details = find('details[data-view="parts"]', row);
  if (details) await openDetails(details);
  if (find(".whole", row)) await showWholeMessage(row);
}

/** Open a row's `details`, and wait until they are filled. */
export function openDetails(details) {
  details.open = true;
  if (!fillings.has(details)) fillings.set(details, fill(details));
  return fillings.get(details);
}

/** Open in a row's new drawing what is open in its old one. The old inside stands in until the new one has come. */
export function carryInsideOver(oldRow, newRow) {
  const oldDetails = find("details[data-view]", oldRow);
  const newDetails = find("details[data-view]", newRow);
  const body = find(":scope > .body", oldDetails);
  if (body) newDetails.append(body);
  if (oldDetails.open) openDetails(newDetails);

  const allText = find(".prose.all", oldRow);
  if (allText && find(".whole", newRow)) {
    find(".prose", newRow).replaceWith(allText);
    showWholeMessage(newRow);
  }
}

/** Details are filled anew each time that they are opened. Those within a body have no view, and are full already. */
function onToggle(details) {
  if (!details.dataset.view) return;
  if (details.open) {
    openDetails(details);
  } else {
    fillings.delete(details);
    // A long inside can be closed from its far end, by its line that sticks. That line then stays where it was.
    const above = details.getBoundingClientRect().top - readingLine();
    if (above < 0 && details.dataset.view === "parts") window.scrollBy(0, above);
  }
}

async function fill(details) {
  const body = await fetchInside(details.closest(".row"), details.dataset.view).catch(failureNotice);
  find(":scope > :is(.body, .failure)", details)?.remove();
  details.append(body);
}

/** If it fails, the start of the message stays, and so does the button. */
async function showWholeMessage(row) {
  const button = find(".whole", row);
  find(":scope > .content > .failure", row)?.remove();
  try {
    const allText = await fetchInside(row, "text");
    find(".prose", row).replaceWith(allText);
    button.remove();
  } catch (error) {
    button.before(failureNotice(error));
  }
}

/** In the row of a search hit, the words that were searched for come marked. */
function fetchInside(row, view) {
  const words = row.matches(".linked") ? query.get("q") : null;
  return fetchPart("event", { position: positionOf(row), view, q: words ?? "" });
}
