// Where the reader is among the rows, and putting them back there.
//
// A place is `{ position, offset }`: a row, and how many pixels its top lies below the line where reading starts.
import { find, findAll } from "../../lib/dom.js";

const NEAR_END_PIXELS = 60;

/** The rows on the page, in order. */
export function shownRows() {
  return findAll(".rows > .row");
}

/** The position of the row that is `element`, or that holds it. */
export function positionOf(element) {
  return Number(element.closest(".row").dataset.position);
}

/** The row that has this position, or null if it is not on the page. */
export function rowAt(position) {
  return document.getElementById(`e${position}`);
}

/** Whether the session has no rows after those on the page. */
export function showsLastRow() {
  return find("#later").hidden;
}

/** Whether the reader sees the end of the session. */
export function isAtEnd() {
  const { bottom } = find(".rows").getBoundingClientRect();
  return showsLastRow() && bottom > 0 && bottom < window.innerHeight + NEAR_END_PIXELS;
}

export function scrollToEnd() {
  find("#end").scrollIntoView({ block: "nearest" });
}

/** The place of the row that is being read: the linked row while that is in sight, or else the topmost. Or null. */
export function currentPlace() {
  const line = readingLine();
  const inSight = shownRows().filter((row) => {
    const { top, bottom } = row.getBoundingClientRect();
    return bottom > line && top < window.innerHeight;
  });
  const row = inSight.find((each) => each.matches(".linked")) ?? inSight.at(0);
  if (!row) return null;
  return { position: positionOf(row), offset: Math.round(row.getBoundingClientRect().top - line) };
}

/** Scroll to a place. If its row is not on the page, as a call is not under Conversation, the nearest stands in. */
export function scrollToPlace({ position, offset }) {
  const own = rowAt(position);
  const rows = shownRows();
  const row = own ?? rows.find((each) => positionOf(each) > position) ?? rows.at(-1);
  if (!row) return;
  const wantedOffset = own ? offset : 0;
  const distance = row.getBoundingClientRect().top - readingLine() - wantedOffset;
  // Even a scroll by nothing would stop one of the reader's that is under way.
  if (Math.abs(distance) >= 1) window.scrollBy(0, distance);
}

/** Call `change`, which adds or alters rows, and leave what the reader sees where it is. */
export function holdingPlace(change) {
  const place = currentPlace();
  change();
  if (place) scrollToPlace(place);
}

/** Where the tools end once they stick to the top of the window. Rows above that are out of sight. */
export function readingLine() {
  const tools = find(".tools");
  return parseFloat(getComputedStyle(tools).top) + tools.offsetHeight;
}
