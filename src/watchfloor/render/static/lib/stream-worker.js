// The one connection to the stream that all of a browser's tabs share. stream.js is its other end.
//
// A browser allows six connections to a host. A shared worker belongs to no tab, so any of them may close or freeze,
// and unlike a Web Lock it is also there on a plain http address. It is no module, which older browsers would refuse.

const ADDRESS = new URL("../../part/stream", location.href);
// The server sends a heartbeat every five seconds, so this is three of them missed.
const MAX_SILENCE_MS = 15_000;
const RETRY_MS = 1000;

const tabs = new Set();
let connection = null;
let timer;

onconnect = ({ ports: [tab] }) => {
  tab.onmessage = ({ data }) => (data === "join" ? join(tab) : leave(tab));
};

/** The first update of a connection has everything, as of now. The tabs that had joined before skip what they have. */
function join(tab) {
  tabs.add(tab);
  connect();
}

function leave(tab) {
  tabs.delete(tab);
  if (tabs.size === 0) disconnect();
}

function connect() {
  disconnect();
  connection = new EventSource(ADDRESS);
  connection.addEventListener("error", retry);
  connection.addEventListener("heartbeat", passOn);
  connection.addEventListener("cards", passOn);
  timer = setTimeout(retry, MAX_SILENCE_MS);
}

function disconnect() {
  connection?.close();
  clearTimeout(timer);
}

function retry() {
  disconnect();
  tellTabs({ type: "lost" });
  timer = setTimeout(connect, RETRY_MS);
}

function passOn({ type, data }) {
  clearTimeout(timer);
  timer = setTimeout(retry, MAX_SILENCE_MS);
  tellTabs({ type, data });
}

function tellTabs(message) {
  for (const tab of tabs) tab.postMessage(message);
}
