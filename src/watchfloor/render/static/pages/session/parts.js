// Which session this is, and fetching the parts of its page that the server draws.
import { find, makeWarning, parseHtml } from "../../lib/dom.js";
import { serverUrl } from "../../lib/server.js";
import { showTimes } from "../../lib/time.js";

const NO_CONTENT = 204;
// A request that hangs, as when the laptop has slept, must fail so that it is tried again.
const PATIENCE_MS = 15_000;

/** The session's `id`, `source` and open `view`, and how it stands: see `standing` in components/session_header.html. */
export const session = find(".session").dataset;

/** The parameters in the page's address. */
export const query = new URLSearchParams(location.search);

/** A part of this session as an element, or null if the server has nothing new. It throws if it cannot be had. */
export async function fetchPart(name, parameters) {
  const search = new URLSearchParams({ id: session.id, source: session.source, ...parameters });
  const response = await fetch(serverUrl(`part/${name}?${search}`), { signal: AbortSignal.timeout(PATIENCE_MS) });
  if (!response.ok) throw new Error(await reasonOf(response));
  if (response.status === NO_CONTENT) return null;
  const element = parseHtml(await response.text());
  showTimes(element);
  return element;
}

/** Our own refusals are JSON. That of a proxy in between is not. */
async function reasonOf(response) {
  const failure = await response.json().catch(() => ({}));
  return failure.error ?? `the server answered with status ${response.status}`;
}

/** A notice that says why a part is missing. */
export function failureNotice(error) {
  const notice = makeWarning(`It could not be loaded: ${error.message}`);
  notice.classList.add("failure");
  return notice;
}
