// Telling the server what the reader has seen. Every tab then hears of it through the stream.
import { serverUrl } from "./server.js";

/** The reasons to need the reader that are only news. Reading the session is enough to have seen them. */
export const NEWS = ["finished", "failed", "crashed"];

/**
 * Mark waits as seen, or bring them back. `request` is the body of POST /api/seen.
 * It throws an error with a reason for the reader if the server did not take it.
 */
export async function sendSeen(request) {
  const options = { method: "POST", body: JSON.stringify(request), keepalive: true };
  const response = await fetch(serverUrl("api/seen"), options).catch(() => {
    throw new Error("the server does not answer");
  });
  // The agent has left meanwhile, and its wait with it.
  if (response.ok || response.status === 404) return;
  const refusal = await response.json().catch(() => ({ error: response.statusText }));
  throw new Error(refusal.error);
}
