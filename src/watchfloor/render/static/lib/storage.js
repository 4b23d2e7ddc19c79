// What this browser remembers. Where its storage is turned off or full, values last as long as the page.

const PREFIX = "watchfloor.";
const SEEN = "seen";
const MAX_SEEN_SESSIONS = 500;

const unsaved = new Map();

/** The value saved under a name. If there is none, or it has another type than `fallback`, it is `fallback`. */
export function load(name, fallback) {
  try {
    const value = unsaved.get(name) ?? JSON.parse(localStorage.getItem(PREFIX + name));
    return value?.constructor === fallback.constructor ? value : fallback;
  } catch {
    return fallback;
  }
}

/** Remember a value that JSON can hold. It never throws. */
export function save(name, value) {
  try {
    localStorage.setItem(PREFIX + name, JSON.stringify(value));
    unsaved.delete(name);
  } catch {
    unsaved.set(name, value);
  }
}

/** For each session's id, the instant up to which the reader has seen it. */
export function loadSeen() {
  return load(SEEN, {});
}

/** Remember that the reader has seen a session up to an instant. The session seen longest ago makes room. */
export function markSeen(id, instant) {
  const others = Object.entries(loadSeen()).filter(([otherId]) => otherId !== id);
  const latest = [...others, [id, instant]].slice(-MAX_SEEN_SESSIONS);
  save(SEEN, Object.fromEntries(latest));
}
