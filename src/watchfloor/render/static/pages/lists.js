// Keeping a page that lists sessions current. Its parts that are marked `data-listing` are drawn again in place.
import { findAll } from "../lib/dom.js";
import { morph } from "../lib/morph.js";
import { fetchText } from "../lib/server.js";
import { onStandingChange } from "../lib/standing.js";
import { followCards } from "../lib/stream.js";
import { showTimes } from "../lib/time.js";

async function redrawListings() {
  const page = new DOMParser().parseFromString(await fetchText(location.href), "text/html");
  for (const shown of findAll("[data-listing]")) {
    const wanted = page.getElementById(shown.id);
    showTimes(wanted);
    morph(shown, wanted);
  }
}

onStandingChange(redrawListings);
followCards(() => {}, { whileHidden: false, showsStatus: false });
