// The latest result of an upload: its report and its downloads.
import { clearProblem, showProblem, showStatus } from "./bar.js";
import { areSame, choices } from "./choices.js";
import { byId } from "./dom.js";
import { ask } from "./server.js";

// A frame would print as one clipped box. This keeps the report's styles apart as well.
const report = byId("report").attachShadow({ mode: "open" });
let shown = null;

export function hideResult() {
  shown = null;
  byId("result").hidden = true;
}

export async function showResult(url, result, isWanted) {
  if (!result || result.name === shown?.name) return;
  const page = new DOMParser().parseFromString(await ask("GET", `${url}/report`), "text/html");
  if (!isWanted()) return;
  report.replaceChildren(page.querySelector("style"), page.querySelector("article"));
  shown = { ...result, url };
  byId("result").hidden = false;
  markIfStale();
  byId("result").focus({ preventScroll: true });
  byId("result").scrollIntoView();
}

export function markIfStale() {
  const isStale = shown !== null && !areSame(shown.choices, choices());
  byId("stale").hidden = !isStale;
  byId("result").classList.toggle("stale", isStale);
  return isStale;
}

async function download(kind) {
  const href = `${shown.url}/${kind}`;
  clearProblem();
  showStatus("Preparing the download", { isBusy: true });
  const { name } = await ask("POST", href);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  showStatus(`Look for ${name} among your downloads.`);
}

for (const button of byId("downloads").querySelectorAll("button")) {
  button.addEventListener("click", () => download(button.dataset.download).catch(showProblem));
}
