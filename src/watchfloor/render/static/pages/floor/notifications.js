// The browser's notifications when an agent comes to need the reader, and the button that turns them on.
import { find } from "../../lib/dom.js";
import { load, save } from "../../lib/storage.js";

const WANTED = "notify";

const button = find("#notify");
// The tags of the last call to `announce`, and null before the first.
let knownTags = null;

/** Show the button, in a browser that has notifications. */
export function startNotifications() {
  button.addEventListener("click", toggle);
  showButton(isOn());
}

/**
 * Given a `tag`, a `title` and a `body` for each present need, notify of those that the last call did not have.
 * The first call notifies of none, because the reader has just opened the page and sees them.
 */
export function announce(needs) {
  if (knownTags && isOn()) {
    needs.filter((need) => !knownTags.has(need.tag)).forEach(notify);
  }
  knownTags = new Set(needs.map((need) => need.tag));
}

function notify({ tag, title, body }) {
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
