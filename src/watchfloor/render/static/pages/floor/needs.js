// Needs you, and its count in the tab's title. The server draws it: see templates/components/needs.html.
import { find, findAll, makeWarning, parseHtml } from "../../lib/dom.js";
import { morph } from "../../lib/morph.js";
import { NEWS, sendSeen } from "../../lib/seen.js";
import { load, save } from "../../lib/storage.js";
import { showTimes } from "../../lib/time.js";
import { announce } from "./notifications.js";

// Where the first release kept, for each session's id, the instant up to which this browser had seen it.
const BROWSER_MARKS = "seen";
const FAILURE_STAYS_MS = 10_000;

const section = find("#needs-section");
const titleWithoutCount = document.title.replace(/^\(\d+\) /, "");
const failure = Object.assign(makeWarning(""), { role: "alert" });
let failureTimer;

/** Take over the list that the page came with. */
export function startNeeds() {
  section.addEventListener("submit", submit);
  ignoreRepeats();
  // On the document, because only the Floor of a team has the menu, and the stream may draw that anew.
  document.addEventListener("change", ({ target }) => {
    if (target.id === "machine") narrow(section);
  });
  showTimes(section);
  narrow(section);
  announceEntries();
  handOverBrowserMarks();
}

/** Show the list as the stream has drawn it. */
export function showNeeds(html) {
  const drawn = parseHtml(html);
  showTimes(drawn);
  narrow(drawn);
  keepingFocus(() => morph(section, drawn));
  announceEntries();
}

function chosenMachine() {
  return find("#machine")?.value;
}

/** Hide the entries of all but the chosen machine in a drawing of the list, and count the rest. */
function narrow(list) {
  const chosen = chosenMachine();
  const entries = findAll("li", list);
  for (const entry of entries) {
    const machine = entry.dataset.machine || "local";
    entry.hidden = Boolean(chosen) && machine !== chosen;
  }

  const count = shownEntries(list).length;
  find("#needs-title", list).textContent = count ? `Needs you (${count})` : "Needs you";
  document.title = count ? `(${count}) ${titleWithoutCount}` : titleWithoutCount;

  const elsewhere = find("#needs-elsewhere", list);
  elsewhere.hidden = count === entries.length;
  elsewhere.textContent = `${entries.length - count} on other machines`;
  const allSeen = find(".all-seen", list);
  if (allSeen) allSeen.hidden = findAll("li:not([hidden]) button", list).length < 2;
}

function shownEntries(list = section) {
  return findAll("li:not([hidden])", list);
}

/** Send what a form would, without leaving the page. */
async function submit(event) {
  event.preventDefault();
  const form = event.target;
  const { shown, undo, ...request } = Object.fromEntries(new URL(form.action).searchParams);
  request.undo = Boolean(undo);
  if (form.matches(".all-seen")) request.machine = chosenMachine() || null;

  failure.remove();
  try {
    await sendSeen(request);
  } catch (error) {
    failure.textContent = `Nothing has changed: ${error.message}.`;
    section.before(failure);
    clearTimeout(failureTimer);
    failureTimer = setTimeout(() => failure.remove(), FAILURE_STAYS_MS);
  }
}

/**
 * The next entry moves up under the pointer, and gets the focus. So the second click of a double click would take
 * that one too, or open whatever has come there, and a key that is held down would empty the list.
 */
function ignoreRepeats() {
  let beganOnButton = false;

  function onPointer(event) {
    if (event.detail <= 1) {
      beganOnButton = event.target.matches("#needs-section button");
    } else if (beganOnButton) {
      event.preventDefault();
    }
  }
  document.addEventListener("mousedown", onPointer);
  document.addEventListener("click", onPointer);
  section.addEventListener("keydown", (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  });
}

/** Run `redraw`. If that takes away what has the keyboard's focus, give it to the nearest thing in the list. */
function keepingFocus(redraw) {
  const focused = document.activeElement;
  const hadFocus = section.contains(focused);
  const entriesBefore = shownEntries();
  redraw();
  if (!hadFocus) return;

  const heir = isShown(focused) ? focused : heirOf(focused, entriesBefore);
  heir.focus({ preventScroll: true });
}

function isShown(element) {
  return element.isConnected && !element.closest("[hidden]");
}

function heirOf(focused, entriesBefore) {
  const place = entriesBefore.indexOf(focused.closest("li"));
  let candidates;
  if (place >= 0) {
    candidates = [...entriesBefore.slice(place), ...entriesBefore.slice(0, place).reverse()];
  } else {
    // It was Undo, so the entry that has come back is the one to go on from.
    candidates = shownEntries().filter((entry) => !entriesBefore.includes(entry));
  }
  const entry = [...candidates, ...shownEntries()].find(isShown);
  if (!entry) return find("#needs-title");
  return find(focused.localName, entry) ?? find("a", entry);
}

function announceEntries() {
  const waits = findAll("li", section).map((entry) => ({
    tag: JSON.parse(entry.dataset.tag),
    title: `${find(".title", entry).textContent}: ${find(".mark", entry).textContent}`,
    body: `${find(".where", entry).textContent}\n${find(".why", entry).textContent.trim()}`,
    isWanted: !entry.hidden,
  }));
  announce(waits, JSON.parse(section.dataset.seen));
}

/** Give the server the marks that this browser kept before the server kept them, and then forget them. */
async function handOverBrowserMarks() {
  const seenUpTo = load(BROWSER_MARKS, {});
  // While the records are being read, the list may still lack the entries that the marks are for.
  if (Object.keys(seenUpTo).length === 0 || find("#indexing:not([hidden])")) return;

  const waits = findAll("li", section).map((entry) => entry.dataset);
  const seen = waits.filter((wait) => NEWS.includes(wait.attention) && seenUpTo[wait.id] >= wait.since);
  const requests = seen.map((wait) => ({
    session: wait.id,
    machine: wait.machine || "local",
    attention_since: wait.since,
  }));
  const results = await Promise.allSettled(requests.map(sendSeen));
  if (results.every((result) => result.status === "fulfilled")) save(BROWSER_MARKS, {});
}
