// The stream, which keeps a page's cards, regions and clock current, and the mark `#stream` that says if it does.
import { find } from "./dom.js";
import { showRegions } from "./regions.js";
import { fetchText, serverUrl } from "./server.js";
import { setClock } from "./time.js";

// The worker tells of a silent server after 15 seconds. A longer silence means that the worker itself is gone.
const MAX_SILENCE_MS = 20_000;
const POLL_EVERY_MS = 2000;

// The HTML that the stream last gave for each card and region.
const knownCards = new Map();
const knownRegions = new Map();

/**
 * Keep the page's regions current, and call `onChange` at each update. A stream that fails or goes silent is shown
 * as lost, and opened again.
 *
 * A change has the scene's `generated_at`, the `keys` of all its cards, and in `changed` the HTML of each new or
 * altered card by its key. The first change has every card.
 *
 * A tab that nobody looks at stops following, unless `whileHidden`. A page that writes `#stream` itself, or has none,
 * turns `showsStatus` off.
 */
export function followCards(onChange, { whileHidden, showsStatus = true }) {
  let stop = () => {};

  function start() {
    stop();
    if (document.hidden && !whileHidden) return;
    stop = listen(receive);
  }

  function receive({ type, data }) {
    if (type === "lost") {
      if (showsStatus) showStatus("failed", "connection lost; this may be out of date. Reconnecting…");
      return;
    }
    const update = JSON.parse(data);
    setClock(update.clock);
    if (type === "heartbeat") return;

    if (showsStatus) showStatus("passed", "live");
    forgetCardsBut(new Set(update.keys));
    onChange({ ...update, changed: takeNews(knownCards, update.changed) });
    // After the cards, so that whoever hears of a region's change finds the whole page current.
    showRegions(takeNews(knownRegions, update.regions));
  }

  if (!whileHidden) document.addEventListener("visibilitychange", start);
  window.addEventListener("pagehide", () => stop());
  window.addEventListener("pageshow", (event) => {
    // The Back button restores a page without running its scripts again.
    if (event.persisted) start();
  });
  start();
}

/** Hand each message of the stream to `receive`, holding no connection of this tab's own. Gives what stops that. */
function listen(receive) {
  let stop;
  let timer;

  function join() {
    const worker = new SharedWorker(serverUrl("static/lib/stream-worker.js"));
    stop = () => {
      worker.onerror = worker.port.onmessage = null;
      worker.port.postMessage("leave");
    };
    worker.onerror = pollInstead;
    worker.port.onmessage = ({ data }) => {
      expectMore();
      receive(data);
    };
    worker.port.postMessage("join");
    expectMore();
  }

  function expectMore() {
    clearTimeout(timer);
    timer = setTimeout(joinAgain, MAX_SILENCE_MS);
  }

  function joinAgain() {
    stop();
    receive({ type: "lost" });
    join();
  }

  function pollInstead() {
    clearTimeout(timer);
    stop?.();
    stop = poll(receive);
  }

  try {
    join();
  } catch {
    // Some phones have no shared workers, and a browser that blocks all storage refuses them.
    pollInstead();
  }
  return () => {
    clearTimeout(timer);
    stop();
  };
}

/** Ask for everything at intervals, and hand it to `receive` as the stream would. Gives what stops that. */
function poll(receive) {
  let isStopped = false;

  async function ask() {
    if (isStopped) return;
    const message = await fetchUpdate().catch(() => ({ type: "lost" }));
    setTimeout(ask, POLL_EVERY_MS);
    if (!isStopped) receive(message);
  }

  ask();
  return () => (isStopped = true);
}

async function fetchUpdate() {
  const data = await fetchText(serverUrl("part/update"), { signal: AbortSignal.timeout(MAX_SILENCE_MS) });
  return { type: "cards", data };
}

function forgetCardsBut(staying) {
  for (const key of knownCards.keys()) {
    if (!staying.has(key)) knownCards.delete(key);
  }
}

/** Those of the `drawn` that differ from the `known`, which they join. */
function takeNews(known, drawn) {
  const news = Object.entries(drawn).filter(([name, html]) => known.get(name) !== html);
  for (const [name, html] of news) known.set(name, html);
  return Object.fromEntries(news);
}

function showStatus(state, text) {
  const status = find("#stream");
  // A screen reader may announce each write to a status, even of the same word.
  if (status.textContent === text) return;
  status.className = `mark ${state}`;
  status.textContent = text;
}
