// Where the page opens, and keeping the reader's place across Back, a reload and a change of tab.
//
// Pages are not cached, so Back draws this one anew, perhaps with other rows. The browser's own idea of the place, a
// number of pixels, is then wrong. So the row that was being read is kept in the entry of the browser's history.
import { find, findAll } from "../../lib/dom.js";
import { isOpen, openRow } from "./insides.js";
import { showLinkedRow } from "./linked.js";
import { query } from "./parts.js";
import { fetchRows, replaceRows } from "./rows.js";
import {
  currentPlace,
  isAtEnd,
  positionOf,
  rowAt,
  scrollToEnd,
  scrollToPlace,
  shownRows,
  showsLastRow,
} from "./viewport.js";

// Safari refuses more than 100 writes to the history in 30 seconds.
const SAVE_AFTER_MS = 400;

/** The place that came from another tab, and how far the window was scrolled for it. */
let carried = null;
let saveTimer;

/** Go to where the reader was or asked to be, and from then on remember where they are. */
export async function keepPlace() {
  history.scrollRestoration = "manual";
  // If the rows of the place cannot be had, the page stays as the server drew it.
  await goToPlace().catch(scrollToEnd);

  window.addEventListener("scroll", saveSoon, { passive: true });
  find(".rows").addEventListener("toggle", saveSoon, { capture: true });
  // By `pagehide` it is too late to write to the history.
  for (const name of ["click", "submit", "beforeunload"]) window.addEventListener(name, save, { capture: true });
  window.addEventListener("popstate", ({ state }) => state?.reading && restore(state.reading));
  save();
}

async function goToPlace() {
  const linked = find(".linked");
  if (history.state?.reading) {
    await restore(history.state.reading);
  } else if (linked) {
    await showLinkedRow(linked);
  } else if (query.get("near") || query.get("at")) {
    const offset = new URLSearchParams(location.hash.slice(1)).get("offset");
    const place = { position: Number(query.get("near") || query.get("at")), offset: Number(offset) || 0 };
    scrollToPlace(place);
    carried = { place, scrollY: window.scrollY };
  } else if (!query.get("after")) {
    scrollToEnd();
  }
}

/** Show what `save` noted. Rows may have been added meanwhile, and then the old end is a place like any other. */
async function restore({ place, open, endPosition }) {
  if (!place) return;
  if (!rowAt(place.position)) replaceRows(await fetchRows({ near: place.position }));
  scrollToPlace(place);
  await Promise.all(open.map(rowAt).filter(Boolean).map(openRow));
  scrollToPlace(place);
  if (showsLastRow() && endPosition === lastPosition()) scrollToEnd();
}

function saveSoon() {
  clearTimeout(saveTimer);
  saveTimer = setTimeout(save, SAVE_AFTER_MS);
}

function save() {
  const reading = {
    place: currentPlace() ?? placeBelowLastRow(),
    open: shownRows().filter(isOpen).map(positionOf),
    endPosition: isAtEnd() ? lastPosition() : null,
  };
  history.replaceState({ reading }, "");
  pointTabsAt(placeForTabs(reading.place));
  showOnStrip(reading.endPosition ?? reading.place?.position);
}

/** On a phone the facts follow the rows, and a reader who is among them sees no row. */
function placeBelowLastRow() {
  const row = shownRows().at(-1);
  if (!row) return null;
  return { position: positionOf(row), offset: 0 };
}

function lastPosition() {
  return shownRows().map(positionOf).at(-1);
}

/** Null stands for the end. A reader who only looks into a tab, and does not scroll, gets their old place back. */
function placeForTabs(place) {
  if (carried?.scrollY === window.scrollY) return carried.place;
  const isOnLinkedRow = place && rowAt(place.position).matches(".linked");
  if (isAtEnd() && !isOnLinkedRow) return null;
  return place;
}

function pointTabsAt(place) {
  for (const tab of findAll(".tabs a")) {
    const url = new URL(tab.href);
    url.searchParams.delete("near");
    url.hash = "";
    if (place) {
      url.searchParams.set("near", place.position);
      url.hash = `offset=${place.offset}`;
    }
    tab.href = url;
  }
}

/** Colour the segment of the strip that holds the row at `position`. */
function showOnStrip(position) {
  const segments = findAll(".strip [data-position]");
  const here = segments.findLast((segment) => Number(segment.dataset.position) <= position) ?? segments.at(0);
  for (const segment of segments) segment.classList.toggle("here", segment === here);
}
