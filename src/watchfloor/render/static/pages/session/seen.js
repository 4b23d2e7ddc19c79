// Reading a session counts as having seen how its turn ended, which takes it out of Needs you.
import { NEWS, sendSeen } from "../../lib/seen.js";
import { serverUrl } from "../../lib/server.js";
import { session } from "./parts.js";

const SIGNS_OF_A_READER = ["pointermove", "pointerdown", "keydown", "wheel"];

let hasNews = true;
// The wait that this page has marked. If the reader brings that back on the Floor, it stays.
let markedSince = null;

/**
 * Mark the session's wait when the page is first looked at. A later one is marked only at a sign of the reader,
 * because a page that was left open must not keep a notification from someone who has gone away.
 */
export function startSeen() {
  for (const type of SIGNS_OF_A_READER) document.addEventListener(type, markNews, { passive: true });
  document.addEventListener("visibilitychange", markNews);
  markNews();
}

/** The session's card has changed, so its turn may have ended. */
export function noteCardChange() {
  hasNews = true;
}

async function markNews() {
  if (!hasNews || document.hidden) return;
  hasNews = false;
  try {
    const response = await fetch(serverUrl("api/scene"));
    const { cards } = await response.json();
    const card = cards.find((each) => each.instance_id === session.id);
    if (!NEWS.includes(card?.attention) || card.attention_since === markedSince) return;

    await sendSeen({ session: session.id, machine: card.machine ?? "local", attention_since: card.attention_since });
    markedSince = card.attention_since;
  } catch {
    // The page tells of a lost connection itself, and the entry merely stays in Needs you.
  }
}
