// Times in the reader's own zone and language. The server writes them in UTC: see templates/components/time.html.
import { findAll } from "./dom.js";

// In seconds.
const MINUTE = 60;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const WEEK = 7 * DAY;

const UNITS = [
  { size: DAY, name: "d" },
  { size: HOUR, name: "h" },
  { size: MINUTE, name: "min" },
];

const DATE_AND_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

let serverAheadMs = 0;
let fixedNowMs = null;

/** The server's clock, in milliseconds. Ages follow it, because the browser's may be wrong or --now may have set it. */
export function now() {
  return fixedNowMs ?? Date.now() + serverAheadMs;
}

/** Take a reading of the server's clock, which is in seconds and arrived `ageMs` ago. */
export function setClock({ now, fixed }, ageMs = 0) {
  serverAheadMs = now * 1000 + ageMs - Date.now();
  fixedNowMs = fixed ? now * 1000 : null;
}

/** The page brings the first reading. On a slow link, its scripts start seconds after that has arrived. */
function setClockFromPage() {
  const { now, fixedClock } = document.documentElement.dataset;
  const [load] = performance.getEntriesByType("navigation");
  const ageMs = load ? Math.max(0, performance.now() - load.responseStart) : 0;
  setClock({ now: Number(now), fixed: fixedClock !== undefined }, ageMs);
}

setClockFromPage();

/** Rewrite every time in an element, or on the whole page. */
export function showTimes(within = document) {
  findAll("time", within).forEach(showTime);
}

/** Rewrite the times on the page that change as the clock runs, and take away what has expired. */
export function refreshAges() {
  findAll('time:is([data-style="for"], [data-style="age"], [data-style="in"])').forEach(showTime);
  // Such as a plan's limit, which says nothing once its window has reset.
  for (const element of findAll("[data-until]")) {
    if (Date.parse(element.dataset.until) <= now()) element.remove();
  }
}

function showTime(element) {
  const instant = Date.parse(element.dateTime);
  if (Number.isNaN(instant)) return;

  const text = timeText(instant, element.dataset.style);
  // Writing even the same text would undo the reader's selection of it.
  if (element.textContent !== text) element.textContent = text;
  element.title ||= DATE_AND_TIME.format(instant);
}

function timeText(instant, style) {
  const ageSeconds = (now() - instant) / 1000;
  switch (style) {
    case "for":
      return duration(ageSeconds);
    case "age":
      return isRecent(ageSeconds) ? `${duration(ageSeconds)} ago` : DATE.format(instant);
    case "in":
      return `in ${timeLeft(-ageSeconds)}`;
    case "clock":
      return CLOCK.format(instant);
    default:
      return DATE_AND_TIME.format(instant);
  }
}

/** Another machine's clock may be a few seconds ahead, so an instant just in the future is recent too. */
function isRecent(ageSeconds) {
  return ageSeconds > -MINUTE && ageSeconds < WEEK;
}

/** In two units, since "1 h" would stand for anything up to two hours of waiting. */
function timeLeft(seconds) {
  const size = seconds >= DAY ? DAY : HOUR;
  const rest = seconds % size;
  if (seconds < HOUR || rest < MINUTE) return duration(seconds);
  return `${duration(seconds)} ${duration(rest)}`;
}

/** A length of time in its largest whole unit: "45 s", "3 min", "2 d". A negative one is "0 s". */
function duration(seconds) {
  for (const { size, name } of UNITS) {
    if (seconds >= size) return `${Math.floor(seconds / size)} ${name}`;
  }
  return `${Math.max(0, Math.floor(seconds))} s`;
}
