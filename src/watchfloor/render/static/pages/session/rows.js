// The list of rows: fetching a range of them, and bringing those on the page up to date.
import { find, findAll } from "../../lib/dom.js";
import { divideDays } from "./days.js";
import { carryInsideOver } from "./insides.js";
import { paced } from "./pacing.js";
import { fetchPart, query } from "./parts.js";
import { holdingPlace, isAtEnd, positionOf, rowAt, scrollToEnd, shownRows, showsLastRow } from "./viewport.js";

const ROWS_IN_REFRESH = 500;
// Nearly every change is in the last rows: a call gets its result, and a reply its claims.
const RECENT_ROWS = 30;

/** All rows are drawn as the first ones were: for the chosen tab, and with the linked row and its words marked. */
const drawnAs = {
  show: query.get("show") ?? "",
  linked: find(".rows")?.dataset.linked,
  q: query.get("q") ?? "",
};

/** Earlier rows change too, as when a failure is mended, but they may be thousands. */
const refreshAllRows = paced(() => refreshFrom(shownRows().map(positionOf).at(0) ?? 1));

export function startRows() {
  divideDays(find(".rows"));
}

/** A page of the rows that the chosen tab shows. `range` has `before`, `after` or `near`, or none for the last page. */
export async function fetchRows(range) {
  const page = await fetchPart("rows", { ...drawnAs, ...range });
  const problem = find(":scope > .notice", page);
  if (problem) throw new Error(problem.textContent);
  return page;
}

/** Show a page of rows in place of all others. */
export function replaceRows(page) {
  mergeRows(page, { after: 0, before: Infinity });
  find("#earlier").hidden = !page.dataset.earlier;
  find("#later").hidden = !page.dataset.later;
}

/** Make the rows between two positions those of `page`. */
export function mergeRows(page, { after, before }) {
  const list = find(".rows");
  const drawnRows = findAll(".row", page);
  const wanted = new Set(drawnRows.map(positionOf));

  for (const row of shownRows()) {
    const position = positionOf(row);
    // A file that was rewritten may have lost rows, and a run that was mended may leave Failures.
    if (position > after && position < before && !wanted.has(position)) row.remove();
  }

  let following = shownRows().find((row) => positionOf(row) >= before) ?? null;
  for (const drawn of drawnRows.reverse()) {
    const shown = rowAt(positionOf(drawn));
    following = shown ? updateRow(shown, drawn) : list.insertBefore(drawn, following);
  }

  find(":scope > .notice", list)?.remove();
  find("#no-rows").hidden = shownRows().length > 0;
  divideDays(list);
}

/** A row is replaced only if it has news, so that the reader's selection survives. Gives the one that stays. */
function updateRow(shown, drawn) {
  if (shown.dataset.digest === drawn.dataset.digest) return shown;
  const hadFocus = shown.contains(document.activeElement);
  carryInsideOver(shown, drawn);
  shown.replaceWith(drawn);
  if (hadFocus) find("summary", drawn).focus({ preventScroll: true });
  return drawn;
}

/** Show what is new. False if earlier rows were left for another call, true if all on the page are current. */
export async function refreshRows() {
  const positions = shownRows().map(positionOf);
  if (positions.length <= RECENT_ROWS) {
    await refreshFrom(positions.at(0) ?? 1);
    return true;
  }
  if (showsLastRow()) await refreshFrom(positions.at(-RECENT_ROWS));
  return refreshAllRows();
}

/** Fetch the rows on the page again from the position `first` on and, if they reach the end, the new ones too. */
async function refreshFrom(first) {
  const last = shownRows().map(positionOf).at(-1) ?? 0;
  const reachesEnd = showsLastRow();
  const range = { after: first - 1, before: reachesEnd ? "" : last + 1, limit: ROWS_IN_REFRESH };
  const page = await fetchRows(range);
  const goesOnAfter = Number(page.dataset.later) || Infinity;
  const followsEnd = isAtEnd();

  holdingPlace(() => {
    const before = Math.min(range.before || Infinity, goesOnAfter + 1);
    mergeRows(page, { after: range.after, before });
  });
  if (followsEnd) scrollToEnd();
  if (goesOnAfter < last) return refreshFrom(goesOnAfter + 1);

  // More has come than one page holds, or the file was rewritten and ends before these rows.
  const isLeftBehind = reachesEnd && goesOnAfter !== Infinity;
  const hasLostItsRows = last > 0 && shownRows().length === 0;
  if ((isLeftBehind && followsEnd) || hasLostItsRows) {
    replaceRows(await fetchRows({}));
    scrollToEnd();
  } else if (isLeftBehind) {
    find("#later").hidden = false;
  }
}
