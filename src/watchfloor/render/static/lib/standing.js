// Fetching a list of sessions again when a session has come, gone or changed its state.
import { onRegionChange } from "./regions.js";

// Among many agents some state changes all the time, and a list costs more than a card.
const REST_MS = 2000;

/** Call `refresh` after each such change: one call at a time, and none while the tab is hidden. It may throw. */
export function onStandingChange(refresh) {
  let isDue = false;
  let isBusy = false;

  async function refreshIfDue() {
    if (!isDue || isBusy || document.hidden) return;
    isDue = false;
    isBusy = true;
    await refresh().catch(() => (isDue = true));
    setTimeout(() => {
      isBusy = false;
      refreshIfDue();
    }, REST_MS);
  }

  onRegionChange("standing", () => {
    isDue = true;
    refreshIfDue();
  });
  document.addEventListener("visibilitychange", refreshIfDue);
}
