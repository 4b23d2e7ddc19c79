// The files of the Changes view: fetching a long diff when its file is opened, and narrowing the list to one turn.
import { find, findAll } from "../../lib/dom.js";
import { failureNotice, fetchPart, query } from "./parts.js";

/** For each empty inside, the fetch that fills it. */
const fillings = new WeakMap();

export function startFiles() {
  const view = find("#view");
  // A toggle does not bubble, so it is caught on its way down.
  view.addEventListener("toggle", ({ target }) => target.matches(".file") && onToggle(target), { capture: true });
  view.addEventListener("change", ({ target }) => target.form.submit());
}

/** Wait until each open file has its inside. A redrawing empties one that has been edited since. */
export function fillOpenFiles() {
  return Promise.all(findAll(".file[open] > [data-to-fetch]").map(fillOnce));
}

function onToggle(file) {
  if (file.open) {
    fillOpenFiles();
    return;
  }
  // A long diff can be closed from its far end, by its line that sticks. That line then stays where it was.
  const line = find("summary", file);
  const above = line.getBoundingClientRect().top - parseFloat(getComputedStyle(line).top);
  if (above < 0) window.scrollBy(0, above);
}

function fillOnce(inside) {
  if (!fillings.has(inside)) fillings.set(inside, fill(inside));
  return fillings.get(inside);
}

/** After a failure the inside is still to be fetched, so opening its file again tries again. */
async function fill(inside) {
  try {
    const wanted = { path: inside.parentElement.dataset.key, turn: query.get("turn") ?? "" };
    inside.replaceWith(await fetchPart("file", wanted));
  } catch (error) {
    inside.replaceChildren(failureNotice(error));
    fillings.delete(inside);
  }
}
