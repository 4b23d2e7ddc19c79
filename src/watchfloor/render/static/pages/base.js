// What every page does: times, the time zone, the search key, and how far the index has come.
import { find, findAll } from "../lib/dom.js";
import { serverUrl } from "../lib/server.js";
import { refreshAges, showTimes } from "../lib/time.js";

const AGES_EVERY_MS = 1000;
const INDEX_EVERY_MS = 500;
const ZONE_COOKIE_SECONDS = 365 * 24 * 60 * 60;

/** Show all times for the reader, and keep the ages current while the page is in sight. */
function keepTimesCurrent() {
  showTimes();
  setInterval(() => {
    if (!document.hidden) refreshAges();
  }, AGES_EVERY_MS);
  document.addEventListener("visibilitychange", refreshAges);
}

/** The server cuts days in this browser's zone. A page that was drawn without knowing it is asked for again. */
function tellTimeZone() {
  const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const cookie = `watchfloor_tz=${encodeURIComponent(zone)}`;
  if (document.cookie.split("; ").includes(cookie)) return;

  document.cookie = `${cookie}; path=/; max-age=${ZONE_COOKIE_SECONDS}; samesite=lax`;
  // A browser that refuses cookies would reload for ever.
  const accepted = document.cookie.includes(cookie);
  if (accepted && dependsOnTimeZone()) location.reload();
}

function dependsOnTimeZone() {
  if (find("[data-zone]")) return true;
  return findAll('input[type="date"]').some((input) => input.value);
}

/** Ctrl+K, or Command+K, goes to the search field. */
function focusSearchOnShortcut(event) {
  const withModifier = event.ctrlKey || event.metaKey;
  if (event.key.toLowerCase() === "k" && withModifier) {
    event.preventDefault();
    find("#find").focus();
  }
}

function scrollLogToEnd() {
  const log = find(".log");
  if (log) log.scrollTop = log.scrollHeight;
}

/** Move the progress bar in the `notice` of indexing, until all records are read. */
async function followIndexing(notice) {
  const index = await fetchIndexStatus();
  if (index?.sessions_ready) {
    finishIndexing(notice);
    return;
  }
  if (index) {
    const bar = find("progress", notice);
    bar.max = index.bytes_total || 1;
    bar.value = index.bytes_done;
  }
  setTimeout(followIndexing, INDEX_EVERY_MS, notice);
}

/** How far the index is. Nothing if the server does not answer, or answers with an error. */
async function fetchIndexStatus() {
  const response = await fetch(serverUrl("api/status")).catch(() => null);
  if (!response) return null;
  const status = await response.json();
  return status.index;
}

/** Only a list that nobody has touched is reloaded unasked. */
function finishIndexing(notice) {
  const isUntouched = window.scrollY === 0 && document.activeElement === document.body;
  if (isUntouched) {
    location.reload();
    return;
  }
  notice.replaceChildren("All records are read now. Reload to see them all.");
}

keepTimesCurrent();
tellTimeZone();
window.addEventListener("keydown", focusSearchOnShortcut);
scrollLogToEnd();

const indexingNotice = find("#indexing");
const followsStream = find('[data-region="standing"], .session[data-revision]');
if (indexingNotice && !followsStream) followIndexing(indexingNotice);
