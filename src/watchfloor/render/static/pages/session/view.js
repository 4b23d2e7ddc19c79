// A view other than the transcript, such as the outcome. The server draws it whole.
import { find, findAll } from "../../lib/dom.js";
import { morph } from "../../lib/morph.js";
import { fillOpenFiles, startFiles } from "./files.js";
import { paced } from "./pacing.js";
import { failureNotice, fetchPart, query, session } from "./parts.js";

/** Show what is new. False if that was left for another call. */
export const refreshView = paced(redrawView);

/** Fetch what the page came without, and go to where the reader was or asked to be. False if the fetch failed. */
export async function startView() {
  startFiles();
  const placeholder = find("[data-to-come]");
  if (!placeholder) return true;

  // The browser would look for the reader's place before the part that holds it has come.
  history.scrollRestoration = "manual";
  for (const name of ["click", "beforeunload"]) window.addEventListener(name, savePlace, { capture: true });
  try {
    await redrawView();
  } catch (error) {
    placeholder.replaceWith(failureNotice(error));
    return false;
  }
  await goToPlace();
  return true;
}

async function redrawView() {
  morph(find("#view"), await fetchPart("view", { view: session.view, turn: query.get("turn") ?? "" }));
  await fillOpenFiles();
}

async function goToPlace() {
  const saved = history.state?.view;
  const linked = document.getElementById(location.hash.slice(1));
  if (saved) {
    for (const file of findAll(".file")) file.open = saved.open.includes(file.id);
    await fillOpenFiles();
    window.scrollTo(0, saved.scrollY);
  } else if (linked) {
    if (linked.matches(".file")) linked.open = true;
    await fillOpenFiles();
    linked.scrollIntoView();
  }
}

function savePlace() {
  if (find("[data-to-come]")) return; // The place that was saved before has not been reached yet.
  const open = findAll(".file[open]").map((file) => file.id);
  history.replaceState({ view: { open, scrollY: window.scrollY } }, "");
}
