// The Floor: it starts the parts in floor/, and hands them each change from the stream.
import { showRegionWith } from "../lib/regions.js";
import { followCards } from "../lib/stream.js";
import { startAudit } from "./floor/audit.js";
import { startCards, updateCards } from "./floor/cards.js";
import { startLatestDay } from "./floor/latest.js";
import { showNeeds, startNeeds } from "./floor/needs.js";
import { startNotifications } from "./floor/notifications.js";

startAudit();
startNotifications();
startCards();
startLatestDay();
startNeeds();
showRegionWith("needs", showNeeds);
// A hidden Floor still counts the needs in its title, and sends notifications.
followCards(updateCards, { whileHidden: true });
