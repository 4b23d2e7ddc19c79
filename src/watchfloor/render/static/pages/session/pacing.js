// Work whose cost grows with the session, and which therefore must not be done at each of a busy agent's lines.

// After each run comes a rest of so many times its length.
const REST_FACTOR = 20;
// One slow answer, as from a server that is still indexing, must not leave the page out of date for long.
const MAX_REST_MS = 5000;

/** Wrap an async function. The wrapper runs it and gives true or, during a rest, does nothing and gives false. */
export function paced(work) {
  let restsUntil = 0;

  return async function runUnlessResting() {
    const startedAt = performance.now();
    if (startedAt < restsUntil) return false;
    await work();
    const endedAt = performance.now();
    restsUntil = endedAt + Math.min((endedAt - startedAt) * REST_FACTOR, MAX_REST_MS);
    return true;
  };
}
