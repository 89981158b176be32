// From an upload to a run.
import { clearProblem, showProblem, showStatus } from "./bar.js";
import { checkNumbers, choices, listSheets, readingChoices, restoreChoices } from "./choices.js";
import { showColumns } from "./columns.js";
import { byId, count, element } from "./dom.js";
import { recall, remember } from "./memory.js";
import { hideResult, markIfStale } from "./result.js";
import { STALE, follow, isRunning, stopFollowing } from "./run.js";
import { Problem, ask } from "./server.js";

const form = byId("form");
let upload = null; // its `url` and `name`
let latestFile = null;
let reading = null; // a promise of the latest preview

async function send(file) {
  if (!file) return;
  latestFile = file;
  const limit = Number(byId("file").dataset.maxBytes);
  if (file.size > limit) {
    throw new Problem(`That file is over the limit of ${count(limit / 1e6)} MB. Choose a smaller one.`);
  }
  clearProblem();
  showStatus("Sending the file", { isBusy: true });
  const { key } = await ask("PUT", `files?name=${encodeURIComponent(file.name)}`, file);
  if (file !== latestFile) return;
  if (upload) ask("DELETE", `${upload.url}/run`).catch(() => {}); // it may have expired
  await open({ url: `files/${key}`, name: file.name }, {});
}

async function open(opened, saved) {
  upload = opened;
  stopFollowing();
  hideResult();
  showColumns(null);
  form.hidden = byId("run").hidden = true;
  byId("drop").classList.add("filled");
  byId("file-name").textContent = opened.name;
  byId("file-facts").textContent = "";
  const sheets = await ask("GET", `${opened.url}/sheets`).catch(() => []); // the preview says what is wrong
  if (opened !== upload) return;
  listSheets(sheets);
  restoreChoices(saved);
  noteChoices();
  form.hidden = byId("run").hidden = false;
  const read = readAgain();
  if (saved.target) follow(opened.url);
  await read;
}

function readAgain() {
  const mine = (reading = readColumns().then(
    (table) => mine === reading && showTable(table),
    (problem) => {
      if (mine !== reading) return;
      showTable(null);
      throw problem;
    },
  ));
  return mine;
}

async function readColumns() {
  checkNumbers(byId("reading"));
  clearProblem();
  if (!isRunning()) showStatus("Reading the file", { isBusy: true });
  return ask("POST", `${upload.url}/columns`, readingChoices());
}

function showTable(table) {
  showColumns(table?.columns);
  byId("notes").replaceChildren(...(table?.notes ?? []).map((note) => element("li", note)));
  const size = table ? `${count(table.rows)} rows, ${count(table.columns.length)} columns. ` : "";
  byId("file-facts").textContent = `${size}Drop or choose another file to start again.`;
  if (!isRunning()) showStatus("");
  noteChoices();
}

function noteChoices() {
  remember({ upload, choices: choices() });
  const isStale = markIfStale();
  if (!isRunning() && (isStale || byId("status").textContent === STALE)) showStatus(isStale ? STALE : "");
}

async function run() {
  const { url } = upload;
  // A field that was left for this button has just begun a reading, which may change the columns.
  await reading.catch(readAgain);
  checkNumbers(form);
  if (!choices().target.length) throw new Problem("Choose “The column to explain” first.", "target");
  clearProblem();
  noteChoices();
  stopFollowing();
  showStatus("Starting", { isBusy: true });
  try {
    await ask("POST", `${url}/run`, choices());
  } finally {
    if (url === upload.url) follow(url); // it may have started although the answer was lost
  }
}

async function resume(saved) {
  if (!saved.upload) return;
  const problem = await ask("GET", `${saved.upload.url}/run`).then(() => null, (failure) => failure);
  if (latestFile) return;
  if (problem?.status !== 404) return open(saved.upload, saved.choices);
  remember(null);
  if (saved.isOwn) throw problem;
}

byId("file").addEventListener("change", ({ target }) => {
  send(target.files[0]).catch(showProblem);
  target.value = ""; // so that the same file can be chosen again after an edit
});
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    event.preventDefault();
    byId("drop").classList.toggle("over", name === "dragover");
    if (name === "drop") send(event.dataTransfer.files[0]).catch(showProblem);
  });
}
form.addEventListener("submit", (event) => {
  event.preventDefault();
  run().catch(showProblem);
});
form.addEventListener("change", ({ target }) => {
  if (target.matches("[aria-invalid]")) clearProblem();
  noteChoices();
  if (target.matches("#reading *, .as-text *")) readAgain().catch(showProblem);
});
byId("stop").addEventListener("click", () => ask("DELETE", `${upload.url}/run`).catch(showProblem));
byId("stop-other").addEventListener("click", () => ask("DELETE", `${upload.url}/blocker`).catch(showProblem));
resume(recall()).catch(showProblem);
