// The stream of cards, and the mark `#stream` that tells the reader whether the page is current.
import { find } from "./dom.js";
import { serverUrl } from "./server.js";

// The server sends a heartbeat every five seconds, so this is three of them missed.
const MAX_SILENCE_MS = 15_000;
const RETRY_MS = 1000;

/**
 * Call `onChange` whenever the cards change. A stream that fails or goes silent is shown as lost, and opened again.
 *
 * A change has the scene's `generated_at` and `warnings`, the `keys` of all its cards, and in `changed` the HTML of
 * each new or altered card by its key. The first change of a connection has every card.
 *
 * A browser allows six connections to a host, so a tab that nobody looks at gives its own up, unless `whileHidden`.
 * A page that writes `#stream` itself turns `showsStatus` off.
 */
export function followCards(onChange, { whileHidden, showsStatus = true }) {
  let connection;
  let timer;

  function connect() {
    disconnect();
    if (document.hidden && !whileHidden) return;

    connection = new EventSource(serverUrl("part/stream"));
    connection.addEventListener("error", retry);
    connection.addEventListener("heartbeat", expectMore);
    connection.addEventListener("cards", receive);
    expectMore();
  }

  function disconnect() {
    connection?.close();
    clearTimeout(timer);
  }

  function retry() {
    disconnect();
    if (showsStatus) showLost();
    timer = setTimeout(connect, RETRY_MS);
  }

  function expectMore() {
    clearTimeout(timer);
    timer = setTimeout(retry, MAX_SILENCE_MS);
  }

  function receive(event) {
    expectMore();
    if (showsStatus) showLive();
    onChange(JSON.parse(event.data));
  }

  if (!whileHidden) document.addEventListener("visibilitychange", connect);
  window.addEventListener("pagehide", disconnect);
  window.addEventListener("pageshow", (event) => {
    // The Back button restores a page without running its scripts again.
    if (event.persisted) connect();
  });
  connect();
}

function showLive() {
  const status = find("#stream");
  // A screen reader may announce each write to a status, even of the same word.
  if (status.textContent === "live") return;
  status.className = "mark passed";
  status.textContent = "live";
}

function showLost() {
  const status = find("#stream");
  status.className = "mark failed";
  status.textContent = "connection lost; this may be out of date. Reconnecting…";
}
