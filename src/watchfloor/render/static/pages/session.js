// A session's page: it fetches the insides of rows and further rows on demand, and follows the session while it runs.
import { find, findAll, makeMark, makeWarning, parseHtml } from "../lib/dom.js";
import { serverUrl } from "../lib/server.js";
import { markSeen } from "../lib/storage.js";
import { followCards } from "../lib/stream.js";
import { showTimes } from "../lib/time.js";

const ROWS_IN_PAGE = 100;
const ROWS_IN_CATCH_UP = 500;
// A call's result and a reply's claims arrive after their row, so the last rows are fetched again at each change.
const ROWS_REVISITED = 30;
const NEAR_END_PIXELS = 60;

const session = find(".session").dataset;
const query = new URLSearchParams(location.search);
// A session of another machine has no rows here, and this is null.
const rowList = find(".rows");

// Fetching

/** A part of this session that the server draws, as an element. It throws if the server refuses. */
async function fetchPart(name, parameters) {
  const search = new URLSearchParams({ id: session.id, source: session.source, ...parameters });
  const response = await fetch(serverUrl(`part/${name}?${search}`));
  if (!response.ok) {
    const failure = await response.json();
    throw new Error(failure.error);
  }
  const element = parseHtml(await response.text());
  showTimes(element);
  return element;
}

/** A page of the rows that the chosen tab shows. `range` has `before` or `after`, and may have `limit`. */
function fetchRows(range) {
  return fetchPart("rows", { show: query.get("show") ?? "", ...range });
}

/** One view of the inside of the row that holds `element`, or else a notice of why it could not be had. */
function fetchInside(element, view) {
  return fetchPart("event", { position: positionOf(element), view }).catch(failureNotice);
}

/** It counts as a row's body, so that the next try replaces it. */
function failureNotice(error) {
  const notice = makeWarning(`It could not be loaded: ${error.message}`);
  notice.classList.add("body");
  return notice;
}

/** The position of the row that is `element`, or that holds it. */
function positionOf(element) {
  return Number(element.closest(".row").dataset.position);
}

// The inside of a row

/** Fill a row's details each time that they are opened. Details within a body have no view, and are full already. */
async function fillDetails(details) {
  if (!details.open || !details.dataset.view) return;
  const body = await fetchInside(details, details.dataset.view);
  find(":scope > .body", details)?.remove();
  details.append(body);
  if (details.closest(".linked.check")) showResult(details);
}

/** A check's summary stands at the end of its output, which in a linked row scrolls by itself. */
function showResult(details) {
  const output = find(".output", details);
  if (!output) return;
  output.scrollTop = output.scrollHeight;
  details.closest(".row").scrollIntoView();
  output.scrollIntoView({ block: "nearest" });
}

async function showWholeMessage(button) {
  const whole = await fetchInside(button, "text");
  find(".prose", button.parentElement).replaceWith(whole);
  button.remove();
}

// Further rows

/** Put the page before the first row above it, and scroll so that what the reader sees stays in its place. */
async function showEarlierRows() {
  const button = find("#earlier");
  const firstRow = find(".row", rowList);
  const topBefore = firstRow.getBoundingClientRect().top;

  button.disabled = true;
  try {
    const page = await fetchRows({ before: positionOf(firstRow) });
    rowList.prepend(...page.children);
    button.hidden = page.dataset.earlier === "";
  } catch (error) {
    rowList.prepend(failureNotice(error));
  }
  button.disabled = false;
  window.scrollBy(0, firstRow.getBoundingClientRect().top - topBefore);
}

async function showLaterRows() {
  const lastRow = findAll(".row", rowList).at(-1);
  try {
    await showRowsAfter(positionOf(lastRow), ROWS_IN_PAGE);
  } catch (error) {
    rowList.append(failureNotice(error));
  }
}

/** Add or update the rows after a position, and show the state that the session is in. */
async function showRowsAfter(position, limit) {
  const page = await fetchRows({ after: position, limit });
  findAll(".row", page).forEach(showRow);
  find("#later").hidden = !page.dataset.later;

  const state = page.dataset.state;
  if (state) find("#state").replaceChildren(makeMark(state, state));
}

/** Add a row. One that is on the page is replaced only if it has news, so that selection and focus survive. */
function showRow(row) {
  find("#no-rows")?.remove();
  const shown = document.getElementById(row.id);
  if (!shown) {
    rowList.append(row);
    return;
  }
  if (outcomeText(shown) === outcomeText(row)) return;
  if (find("details", shown).open) find("details", row).open = true;
  shown.replaceWith(row);
}

/** The text of those parts of a row that can change after it is first drawn. */
function outcomeText(row) {
  const parts = findAll(".results, .accounts, .claims, .notes", row);
  return [row.classList.contains("owed"), ...parts.map((part) => part.textContent)].join();
}

// Following the session

let lastCatchUp = Promise.resolve();
let catchUpIsWaiting = false;

/** Catch up after any catch-up that is under way. However many changes come meanwhile, only one more follows. */
function requestCatchUp() {
  const showsTheEnd = find("#later").hidden;
  if (catchUpIsWaiting || !showsTheEnd) return;

  catchUpIsWaiting = true;
  lastCatchUp = lastCatchUp.then(() => {
    catchUpIsWaiting = false;
    return catchUp();
  });
}

/** Show what is new. A reader who was at the end stays at the end. */
async function catchUp() {
  const wasAtEnd = rowList.getBoundingClientRect().bottom < window.innerHeight + NEAR_END_PIXELS;
  try {
    await showRowsAfter(lastSettledPosition(), ROWS_IN_CATCH_UP);
  } catch {
    // The stream's own mark tells of an outage.
  }
  if (wasAtEnd) scrollToEnd();
}

/** The position after which the rows on the page may still change. */
function lastSettledPosition() {
  const rows = findAll(".row", rowList);
  if (rows.length >= ROWS_REVISITED) return positionOf(rows.at(-ROWS_REVISITED));
  if (rows.length > 0) return positionOf(rows[0]) - 1;
  return 0;
}

function scrollToEnd() {
  find("#stream").scrollIntoView({ block: "nearest" });
}

/** Catch up whenever the session's card changes, and once more when the card goes. */
function followSession() {
  // A card's key is its machine and its id, and the machine of a local card is empty.
  const key = `/${session.id}`;
  let hadCard = false;

  function onChange({ keys, changed }) {
    const hasCard = keys.includes(key);
    if (key in changed) {
      markSeen(session.id, parseHtml(changed[key]).dataset.since);
      requestCatchUp();
    } else if (hadCard && !hasCard) {
      requestCatchUp();
    }
    hadCard = hasCard;
  }
  followCards(onChange, { whileHidden: false });
}

// Starting

function startTimeline() {
  // A toggle does not bubble, so it is caught on its way down.
  rowList.addEventListener("toggle", ({ target }) => fillDetails(target), { capture: true });
  findAll("details[open]", rowList).forEach(fillDetails);
  rowList.addEventListener("click", ({ target }) => {
    if (target.matches(".whole")) showWholeMessage(target);
  });
  find("#earlier").addEventListener("click", showEarlierRows);
  find("#later").addEventListener("click", showLaterRows);

  if (query.has("at")) {
    find(".linked")?.scrollIntoView();
  } else {
    scrollToEnd();
  }
  followSession();
}

/** The command is also selected, so that the reader can copy it where the page may not use the clipboard. */
async function copyResumeCommand() {
  const command = find("#resume");
  window.getSelection().selectAllChildren(command);
  try {
    await navigator.clipboard.writeText(command.textContent);
    find("#copy").textContent = "Copied";
  } catch {
    // The browser refused, or has no clipboard, as on plain HTTP from another machine.
  }
}

markSeen(session.id, session.last);
if (rowList) startTimeline();
find("#copy")?.addEventListener("click", copyResumeCommand);
