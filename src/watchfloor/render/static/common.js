// What the pages' scripts share: storage that may be absent, times, and the stream of cards.

export const base = new URL("..", import.meta.url);
export const $ = (selector, within = document) => within.querySelector(selector);
export const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

const memory = new Map();

export function load(name, fallback) {
  try {
    const value = memory.get(name) ?? JSON.parse(localStorage.getItem(`watchfloor.${name}`));
    return value?.constructor === fallback.constructor ? value : fallback;
  } catch {
    return fallback;
  }
}

export function save(name, value) {
  try {
    localStorage.setItem(`watchfloor.${name}`, JSON.stringify(value));
    memory.delete(name);
  } catch {
    memory.set(name, value); // Storage is off or full, so it lasts as long as the page.
  }
}

/** An element. Children that are strings become text, never markup. */
export function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** The first element of HTML that the server has drawn. */
export function parse(html) {
  return make("template", { innerHTML: html }).content.firstElementChild;
}

// Ages follow the server's clock, which --now may have fixed.
const skew = Date.parse(document.documentElement.dataset.now) - Date.now();
export const now = () => Date.now() + skew;

function span(seconds) {
  const [size, unit] = [[86400, "d"], [3600, "h"], [60, "min"]].find(([size]) => seconds >= size) ?? [1, "s"];
  return `${Math.max(0, Math.floor(seconds / size))} ${unit}`;
}

const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const DAY = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

export function showTimes(within = document, selector = "time") {
  for (const element of $$(selector, within)) {
    const at = Date.parse(element.dateTime);
    if (Number.isNaN(at)) continue;
    const age = (now() - at) / 1000;
    const text = {
      for: () => span(age),
      age: () => (age > -60 && age < 7 * 86400 ? `${span(age)} ago` : DAY.format(at)),
      clock: () => CLOCK.format(at),
      date: () => DATE.format(at),
    }[element.dataset.style]();
    if (element.textContent !== text) element.textContent = text;
    element.title ||= DATE.format(at);
  }
}

/** Call `onCards` with each change. A stream that fails or goes silent is shown as lost, and opened again. */
export function follow(onCards, { whileHidden }) {
  let source, timer;
  const status = $("#stream");
  const show = (tone, text) => Object.assign(status, { className: `mark ${tone}`, textContent: text });
  const close = () => (source?.close(), clearTimeout(timer));
  function lost() {
    close();
    show("failed", "connection lost; this may be out of date. Reconnecting…");
    timer = setTimeout(open, 1000);
  }
  function alive() {
    clearTimeout(timer);
    timer = setTimeout(lost, 15000);
  }
  function open() {
    close();
    // A browser allows six connections to a host, so tabs that nobody looks at give theirs up.
    if (document.hidden && !whileHidden) return;
    source = new EventSource(new URL("part/stream", base));
    source.onerror = lost;
    source.addEventListener("heartbeat", alive);
    source.addEventListener("cards", (event) => {
      alive();
      if (status.textContent !== "live") show("passed", "live");
      onCards(JSON.parse(event.data));
    });
    alive();
  }
  if (!whileHidden) document.addEventListener("visibilitychange", open);
  addEventListener("pagehide", close);
  addEventListener("pageshow", (event) => event.persisted && open());
  open();
}

/** Finished turns that this browser has seen: for each session, when the turn ended. */
export function markSeen(id, since) {
  const others = Object.entries(load("seen", {})).filter(([other]) => other !== id);
  save("seen", Object.fromEntries([...others.slice(-499), [id, since]]));
}
