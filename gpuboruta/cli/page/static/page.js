"use strict";
const POLL_MILLISECONDS = 250;
const byId = (id) => document.getElementById(id);
const form = byId("form");
let fileUrl = null;
let latestAction = 0; // an answer to an earlier action is dropped

async function ask(url, method, body) {
  const response = await fetch(url, { method, body }).catch(() => {
    throw new Error("gpuboruta is not answering. Is it still running?");
  });
  const answer = await response.json().catch(() => ({ error: response.statusText }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

function choices() {
  const body = new URLSearchParams(new FormData(form));
  const missing = body.get("na").split(/\r?\n/);
  body.delete("na");
  missing.forEach((value) => body.append("na", value.trim()));
  return body;
}

function showNotes(notes) {
  byId("notes").replaceChildren(
    ...notes.map((note) => Object.assign(document.createElement("li"), { textContent: note })),
  );
}

async function act(message, work) {
  const action = ++latestAction;
  const isLatest = () => action === latestAction;
  byId("error").hidden = byId("result").hidden = byId("stop").hidden = true;
  byId("working").hidden = false;
  byId("run").disabled = true;
  byId("progress").removeAttribute("value");
  byId("status").textContent = message;
  showNotes([]);
  try {
    await work(isLatest);
  } catch (error) {
    if (!isLatest()) return;
    byId("status").textContent = "";
    Object.assign(byId("error"), { textContent: error.message, hidden: false });
    for (const [, name] of error.message.matchAll(/--([a-z-]+)/g)) {
      const group = form.elements[name]?.closest("details");
      if (group) group.open = true;
    }
  }
  if (!isLatest()) return;
  byId("working").hidden = true;
  byId("run").disabled = false;
}

function listColumns(names) {
  for (const list of form.querySelectorAll("#target, .columns")) {
    const chosen = new Set(Array.from(list.selectedOptions, (option) => option.value));
    list.replaceChildren(...(list.multiple ? [] : [new Option("Choose a column", "")]));
    for (const name of names) list.add(new Option(name, name, false, chosen.has(name)));
  }
}

async function readColumns(isLatest) {
  const table = await ask(`${fileUrl}/columns`, "POST", choices());
  if (!isLatest()) return;
  listColumns(table.columns);
  byId("file-facts").textContent =
    `${table.rows.toLocaleString("en")} rows, ${table.columns.length.toLocaleString("en")} columns`;
  byId("status").textContent = "";
  showNotes(table.notes);
}

function upload(file) {
  if (!file) return;
  act("Reading the file", async (isLatest) => {
    if (fileUrl) fetch(`${fileUrl}/run`, { method: "DELETE" });
    form.hidden = true;
    byId("file-name").textContent = file.name;
    byId("file-facts").textContent = "";
    const limit = Number(byId("file").dataset.maxBytes);
    if (file.size > limit) {
      throw new Error(`The limit is ${limit / 1e6} MB. Use gpuboruta select, or serve with a larger --max-upload.`);
    }
    const { token } = await ask(`files?name=${encodeURIComponent(file.name)}`, "PUT", file);
    if (!isLatest()) return;
    fileUrl = `files/${token}`;
    form.reset();
    listColumns([]);
    followMethod();
    form.hidden = false;
    await readColumns(isLatest);
  });
}

async function run(isLatest) {
  const url = fileUrl;
  let job = await ask(`${url}/run`, "POST", choices());
  byId("stop").hidden = false;
  while (isLatest()) {
    byId("status").textContent = job.message;
    if (job.share !== null) byId("progress").value = job.share;
    showNotes(job.notes);
    if (job.state === "failed") throw new Error(job.message);
    if (job.state === "done") return showResult(url);
    await new Promise((resume) => setTimeout(resume, POLL_MILLISECONDS));
    job = await ask(`${url}/run`, "GET");
  }
}

function showResult(url) {
  byId("download").href = `${url}/output`;
  byId("download-report").href = `${url}/report`;
  byId("report").src = `${url}/report?show=${latestAction}`;
  byId("result").hidden = false;
}

function fitReport() {
  const frame = byId("report");
  frame.style.height = `${(frame.contentDocument?.documentElement.offsetHeight ?? 0) + 4}px`;
}

function followMethod() {
  const isBoruta = byId("method").value === "boruta";
  byId("k").disabled = isBoruta;
  byId("tentative").disabled = !isBoruta;
}

byId("file").addEventListener("change", (event) => {
  upload(event.target.files[0]);
  event.target.value = ""; // so that the same file can be chosen again after an edit
});
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    event.preventDefault();
    byId("drop").classList.toggle("over", name === "dragover");
    if (name === "drop") upload(event.dataTransfer.files[0]);
  });
}
form.addEventListener("submit", (event) => {
  event.preventDefault();
  act("Starting", run);
});
form.addEventListener("change", (event) => {
  if (event.target.matches(".layout")) act("Reading the file", readColumns);
});
byId("method").addEventListener("change", followMethod);
byId("stop").addEventListener("click", () => fetch(`${fileUrl}/run`, { method: "DELETE" }));
byId("report").addEventListener("load", fitReport);
window.addEventListener("resize", fitReport);
