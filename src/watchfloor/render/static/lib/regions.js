// The parts of a page that the server draws again whenever they change. web/regions.py says how to add one.
import { find, parseHtml } from "./dom.js";
import { morph } from "./morph.js";
import { showTimes } from "./time.js";

const changes = new EventTarget();
const ownWays = new Map();

/** Given the HTML of some regions by their names, change those that this page has, in place. */
export function showRegions(regions) {
  for (const [name, html] of Object.entries(regions)) {
    const show = ownWays.get(name) ?? showRegion;
    show(html, name);
  }
}

/** Have `show` given a region's HTML, for one that takes more care than a change in place. */
export function showRegionWith(name, show) {
  ownWays.set(name, show);
}

function showRegion(html, name) {
  const shown = find(`[data-region="${name}"]`);
  if (!shown) return;
  const wanted = parseHtml(html);
  showTimes(wanted);
  if (shown.isEqualNode(wanted)) return;
  morph(shown, wanted);
  changes.dispatchEvent(new Event(name));
}

/** Call `listener` each time that the region of this name has been changed. */
export function onRegionChange(name, listener) {
  changes.addEventListener(name, listener);
}
