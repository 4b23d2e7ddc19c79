// Further rows, above and below those on the page.
import { find, findAll } from "../../lib/dom.js";
import { failureNotice } from "./parts.js";
import { fetchRows, mergeRows } from "./rows.js";
import { holdingPlace, positionOf, shownRows } from "./viewport.js";

// Only the reader's own scrolling fetches rows unasked. A dragged scroll bar is left out: it would jump under the hand.
const SCROLLING_EVENTS = ["wheel", "touchmove", "keyup"];

export function startPaging() {
  onPress(find("#earlier"), showEarlierRows);
  onPress(find("#later"), showLaterRows);
  for (const name of SCROLLING_EVENTS) window.addEventListener(name, pressNearButtons, { passive: true });
}

/** The button rests while its rows are fetched, and says so if they cannot be had. */
function onPress(button, showRows) {
  button.addEventListener("click", async () => {
    button.disabled = true;
    find(`#${button.id} + .failure`)?.remove();
    await showRows(button).catch((error) => button.after(failureNotice(error)));
    button.disabled = false;
  });
}

/** Fetch the next rows while their button is still a window's height away, so that the reader need not stop. */
function pressNearButtons() {
  for (const button of findAll("#earlier, #later")) {
    const { top } = button.getBoundingClientRect();
    const isNear = top > -window.innerHeight && top < 2 * window.innerHeight;
    const hasFailed = find(`#${button.id} + .failure`);
    if (!button.hidden && isNear && !hasFailed) button.click();
  }
}

async function showEarlierRows(button) {
  const before = positionOf(shownRows().at(0));
  const page = await fetchRows({ before });
  holdingPlace(() => {
    mergeRows(page, { after: 0, before });
    button.hidden = !page.dataset.earlier;
  });
}

async function showLaterRows(button) {
  const after = positionOf(shownRows().at(-1));
  const page = await fetchRows({ after });
  holdingPlace(() => {
    mergeRows(page, { after, before: Infinity });
    button.hidden = !page.dataset.later;
  });
}
