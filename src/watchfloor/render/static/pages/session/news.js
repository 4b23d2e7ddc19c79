// Telling a reader who is not at the end of the transcript that the session has grown.
import { find } from "../../lib/dom.js";
import { session } from "./parts.js";
import { isAtEnd, positionOf, scrollToEnd, shownRows, showsLastRow } from "./viewport.js";

export function startNews() {
  const link = find("#news");
  window.addEventListener("scroll", () => (link.hidden ||= isAtEnd()), { passive: true });
  link.addEventListener("click", (event) => {
    // If the last rows are not on the page, the link leads to a page that has them.
    if (!showsLastRow()) return;
    event.preventDefault();
    scrollToEnd();
  });
}

/** Wrap the function that redraws the rows, so that any which it adds out of sight are told of. */
export function tellingNews(refreshRows) {
  let knownEvents = Number(session.events);

  return async function refreshAndTell() {
    const lastBefore = lastPosition();
    const isCurrent = await refreshRows();
    // Where the last rows are shown, they tell best: under Failures, most new events make no row.
    const hasGrown = showsLastRow() ? lastPosition() > lastBefore : Number(session.events) > knownEvents;
    knownEvents = Number(session.events);
    if (hasGrown && !isAtEnd()) find("#news").hidden = false;
    return isCurrent;
  };
}

function lastPosition() {
  return shownRows().map(positionOf).at(-1) ?? 0;
}
