// The Floor: it starts the parts in floor/, and hands them each change from the stream.
import { find, findAll, makeWarning } from "../lib/dom.js";
import { followCards } from "../lib/stream.js";
import { startAudit } from "./floor/audit.js";
import { startCards, updateCards } from "./floor/cards.js";
import { showNeeds, startNeeds } from "./floor/needs.js";
import { startNotifications } from "./floor/notifications.js";

/** Show the scene's warnings. The page may have come with some of them above its title, and none is shown twice. */
function showWarnings(warnings) {
  for (const notice of findAll("main > .notice.warning")) {
    if (warnings.includes(notice.textContent)) notice.remove();
  }
  find("#warnings").replaceChildren(...warnings.map(makeWarning));
}

function showChange(change) {
  updateCards(change);
  showWarnings(change.warnings);
  if (change.needs) showNeeds(change.needs);
}

startAudit();
startNotifications();
startCards();
startNeeds();
// A hidden Floor still counts the needs in its title, and sends notifications.
followCards(showChange, { whileHidden: true });
