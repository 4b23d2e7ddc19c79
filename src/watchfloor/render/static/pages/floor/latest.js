// The latest day's digest, which stands in for the cards while nobody is live.
import { find } from "../../lib/dom.js";
import { serverUrl } from "../../lib/server.js";

/** Show or hide it. It is fetched each time that it comes into view, since the agents that just left have added to it. */
export async function showLatestDay(isShown) {
  const latest = find("#latest");
  const wasShown = !latest.hidden;
  latest.hidden = !isShown;
  if (wasShown || !isShown) return;

  const response = await fetch(serverUrl("part/latest-day")).catch(() => null);
  if (response?.ok) find("#latest-day").innerHTML = await response.text();
}
