// The files of the Changes view: fetching a diff when its file is opened, and narrowing the list to one turn.
import { find, findAll } from "../../lib/dom.js";
import { failureNotice, fetchPart, query } from "./parts.js";

/** For each empty inside, the fetch that fills it. */
const fillings = new WeakMap();

export function startFiles() {
  const view = find("#view");
  // A toggle does not bubble, so it is caught on its way down.
  view.addEventListener("toggle", ({ target }) => target.matches(".file") && onToggle(target), { capture: true });
  view.addEventListener("change", ({ target }) => target.form.submit());
  view.addEventListener("click", ({ target }) => {
    if (target.id === "open-files") openAll();
    if (target.id === "close-files") closeAll();
  });
}

/** One after the other, so that hundreds of fetches do not wait for each other until their time is up. */
async function openAll() {
  for (const file of findAll(".file:not([open])")) {
    file.open = true;
    await fillOpenFiles();
  }
  handFocusOver("#open-files", "#close-files");
}

function closeAll() {
  for (const file of findAll(".file")) file.open = false;
  handFocusOver("#close-files", "#open-files");
}

/** The style sheet shows one of the two buttons at a time, and a hidden one loses the keyboard's focus. */
function handFocusOver(hidden, shown) {
  const isUnmoved = [find(hidden), document.body].includes(document.activeElement);
  if (isUnmoved) find(shown)?.focus({ preventScroll: true });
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
