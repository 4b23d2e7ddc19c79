// The latest day's digest, which stands in for the cards while nobody is live.
import { find, make } from "../../lib/dom.js";
import { morph } from "../../lib/morph.js";
import { fetchText, serverUrl } from "../../lib/server.js";
import { onStandingChange } from "../../lib/standing.js";
import { showTimes } from "../../lib/time.js";

const latest = find("#latest");

/** Fetch it again when an agent has left or a session has been read, since either adds to it. */
export function startLatestDay() {
  onStandingChange(redraw);
}

/** Show or hide it. */
export function showLatestDay(isShown) {
  latest.hidden = !isShown;
}

async function redraw() {
  if (latest.hidden) return;
  const html = await fetchText(serverUrl("part/latest-day"));
  const drawn = make("div", { id: "latest-day", innerHTML: html });
  showTimes(drawn);
  morph(find("#latest-day"), drawn);
}
