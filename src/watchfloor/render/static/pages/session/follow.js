// Following a session: asking whether it has changed, redrawing what has, and telling whether the page is current.
//
// It asks at intervals, since a file may grow without a card. A change to the session's card makes it ask at once.
import { find, findAll } from "../../lib/dom.js";
import { morph } from "../../lib/morph.js";
import { followCards } from "../../lib/stream.js";
import { paced } from "./pacing.js";
import { fetchPart, session } from "./parts.js";
import { noteCardChange } from "./seen.js";

const ASK_EVERY_MS = 1000;
// Where no agent is known to hold the session, it counts as live for so long after its records have grown.
const LIVE_AFTER_GROWTH_MS = 60_000;

let grewAt = -Infinity;
let isViewCurrent = true;
let isOutlineCurrent = true;

/** The strip and the facts. They are worked out from the whole session. */
const refreshOutline = paced(async () => redraw(await fetchPart("outline", { view: session.view })));

/**
 * Keep the page current from now on. `refreshView` redraws what stands under the header, such as the rows. It gives
 * false if it has left some of that for its next call, and throws if it fails. Unless the view `isWhole`, it is
 * redrawn even before the session changes.
 */
export function followSession(refreshView, { isWhole = true } = {}) {
  isViewCurrent = isWhole;
  let timer;
  let isAsking = false;
  let isAskedAgain = false;

  // However many changes come during one round, only one more follows.
  async function ask() {
    isAskedAgain = isAsking;
    if (isAsking || document.hidden) return;

    clearTimeout(timer);
    isAsking = true;
    await catchUp(refreshView).then(showCurrent, showFailure);
    isAsking = false;
    timer = setTimeout(ask, isAskedAgain ? 0 : ASK_EVERY_MS);
  }

  document.addEventListener("visibilitychange", ask);
  onCardChange(ask);
  ask();
}

async function catchUp(refreshView) {
  const header = await fetchPart("header", { view: session.view, unless: session.revision });
  if (header) {
    noteStanding(header.dataset);
    redraw(header);
    isViewCurrent = false;
    isOutlineCurrent = false;
  }
  if (!isViewCurrent) isViewCurrent = await refreshView();
  if (!isOutlineCurrent) isOutlineCurrent = await refreshOutline();
}

function noteStanding(standing) {
  if (Number(standing.events) > Number(session.events)) grewAt = performance.now();
  // An agent that has just left has written its last line, however recent that is.
  if (session.live === "true" && standing.live === "false") grewAt = -Infinity;
  Object.assign(session, standing);
  document.title = `${standing.title} · watchfloor`;
}

/** Each child of `part` is the new drawing of the element on the page that has its id. */
function redraw(part) {
  for (const drawn of findAll(":scope > [id]", part)) morph(document.getElementById(drawn.id), drawn);
}

function onCardChange(listener) {
  // A card's key is its machine and its id, and the machine of a local card is empty.
  const key = `/${session.id}`;

  function onChange({ changed }) {
    if (!(key in changed)) return;
    noteCardChange();
    listener();
  }
  followCards(onChange, { whileHidden: false, showsStatus: false });
}

function showCurrent() {
  const hasJustGrown = performance.now() - grewAt < LIVE_AFTER_GROWTH_MS;
  if (session.live === "true" || hasJustGrown) {
    showStatus("passed", "live");
  } else {
    showStatus("done", "up to date");
  }
}

function showFailure(error) {
  // The browser's own errors mean that no answer came. Any other holds the server's reason.
  const isUnanswered = error instanceof TypeError || error instanceof DOMException;
  const reason = isUnanswered ? "connection lost" : error.message;
  showStatus("failed", `${reason}; this may be out of date. Trying again…`);
}

function showStatus(state, text) {
  const status = find("#stream");
  // A screen reader may announce each write to a status, even of the same word.
  if (status.textContent === text) return;
  status.className = `mark ${state}`;
  status.textContent = text;
}
