// What this browser remembers. Where its storage is turned off or full, values last as long as the page.

const PREFIX = "watchfloor.";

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
