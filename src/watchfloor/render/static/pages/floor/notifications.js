// The browser's notifications when an agent comes to need the reader, and the button that turns them on.
import { find } from "../../lib/dom.js";
import { load, save } from "../../lib/storage.js";

const WANTED = "notify";
const NOTIFIED = "notified";
const MAX_NOTIFIED = 500;
// Long enough for what one tab has stored to reach all the others.
const CLAIM_MS = 60_000;

const button = find("#notify");
// Every wait that this tab has heard of. They stay, since a wait may leave the list and come back, as with Undo.
const knownTags = new Set();
let isFirstList = true;

/** Show the button, in a browser that has notifications. */
export function startNotifications() {
  button.addEventListener("click", toggle);
  window.addEventListener("storage", () => showButton(isOn()));
  showButton(isOn());
}

/**
 * Notify of the `waits` that are new. Each has a `tag`, a `title`, a `body`, and whether it `isWanted` in this tab.
 * Those of the first call are not new, because the reader has just opened the page, and nor are the `seenTags`.
 */
export function announce(waits, seenTags) {
  const news = waits.filter((wait) => wait.isWanted && !knownTags.has(wait.tag));
  if (!isFirstList && isOn()) news.forEach(notifyFromOneTab);

  isFirstList = false;
  for (const wait of waits) knownTags.add(wait.tag);
  for (const tag of seenTags) knownTags.add(tag);
}

/** All tabs hear of a wait at the same moment, too soon for the storage to tell them apart. A lock does. */
function notifyFromOneTab(wait) {
  // Browsers have locks only on loopback and over HTTPS.
  if (!navigator.locks) {
    notifyOnce(wait);
    return;
  }
  navigator.locks.request(`watchfloor.notify ${wait.tag}`, { ifAvailable: true }, async (lock) => {
    if (!lock) return;
    notifyOnce(wait);
    await new Promise((resolve) => setTimeout(resolve, CLAIM_MS));
  });
}

function notifyOnce({ tag, title, body }) {
  const notified = load(NOTIFIED, []);
  if (notified.includes(tag)) return;
  save(NOTIFIED, [...notified, tag].slice(-MAX_NOTIFIED));

  const notification = new Notification(title, { body, tag });
  notification.onclick = () => window.focus();
}

function isOn() {
  return load(WANTED, false) && window.Notification?.permission === "granted";
}

async function toggle() {
  let on = false;
  if (button.ariaPressed !== "true") {
    const permission = await Notification.requestPermission();
    on = permission === "granted";
  }
  save(WANTED, on);
  showButton(on);
}

function showButton(on) {
  button.hidden = !window.Notification;
  button.ariaPressed = String(on);
  button.textContent = buttonLabel(on);
}

function buttonLabel(on) {
  if (on) return "Notifications on";
  if (window.Notification?.permission === "denied") return "Notifications are blocked";
  return "Notify me";
}
