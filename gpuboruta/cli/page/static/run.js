// Follows an upload's run. The server holds its state, so following can begin or resume at any time.
import { showProblem, showStatus } from "./bar.js";
import { byId } from "./dom.js";
import { markIfStale, showResult } from "./result.js";
import { ask } from "./server.js";

const POLL_MILLISECONDS = 250;
const PATIENCE_MILLISECONDS = 10_000;
export const STALE = "The result is out of date.";
let latest = 0; // an earlier follower gives up

export const isRunning = () => !byId("stop").hidden;

export function stopFollowing() {
  latest += 1;
  byId("stop").hidden = byId("stop-other").hidden = true;
}

export async function follow(url) {
  const follower = ++latest;
  const isWanted = () => follower === latest;
  while (isWanted()) {
    try {
      const job = await ask("GET", `${url}/run`, undefined, AbortSignal.timeout(PATIENCE_MILLISECONDS));
      if (isWanted()) await showResult(url, job.result, isWanted);
      if (isWanted()) show(job);
    } catch (problem) {
      if (!isWanted()) return;
      if (problem.status) return stopFollowing(), showProblem(problem);
      showStatus(problem.message, { step: "Trying again.", isBusy: true });
    }
    await new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS));
  }
}

function show({ state, stage = "", step, problem, is_blocked: isBlocked }) {
  if (state === "waiting" || state === "running") {
    byId("stop").hidden = false;
    byId("stop-other").hidden = !isBlocked;
    showStatus(isBlocked ? "Waiting for another table's run" : stage, { step, isBusy: true });
    return;
  }
  stopFollowing();
  if (problem) showProblem(problem);
  else if (byId("error").hidden) showStatus(state === "done" && markIfStale() ? STALE : stage, { step });
}
