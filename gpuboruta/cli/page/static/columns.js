// The preview of the table: a row for each column, with its role. Only one page of rows is ever drawn.
import { byId, count, element } from "./dom.js";

const PAGE_ROWS = 25;
const NAMED_PER_ROLE = 5;
const template = byId("column").content.firstElementChild;
const ROLES = Array.from(template.querySelectorAll("option")).filter((option) => option.value);

let columns = [];
let roles = new Map(); // by name, for the columns that are not simply judged
let asText = new Set();
let start = 0;
let displaced = null; // the column that last lost its role to another

const having = (role) => [...roles.keys()].filter((name) => roles.get(name) === role).sort();

export function columnChoices() {
  return { ...Object.fromEntries(ROLES.map(({ value }) => [value, having(value)])), text: [...asText].sort() };
}

export function restoreColumnChoices(choices) {
  roles = new Map(ROLES.flatMap(({ value }) => (choices[value] ?? []).map((name) => [name, value])));
  asText = new Set(choices.text);
  displaced = null;
}

// Null hides the preview, and keeps the roles for when the file can be read again.
export function showColumns(found) {
  byId("preview").hidden = !found;
  if (!found) return;
  if (found.length !== columns.length) start = 0;
  columns = found;
  displaced = null;
  const names = new Set(columns.map(({ name }) => name));
  roles = new Map([...roles].filter(([name]) => names.has(name)));
  asText = new Set([...asText].filter((name) => names.has(name)));
  byId("target").replaceChildren(new Option("Choose a column", ""));
  for (const name of names) byId("target").add(Object.assign(new Option(name, name), { dir: "auto" }));
  byId("finder").hidden = byId("pager").hidden = columns.length <= PAGE_ROWS;
  if (byId("finder").hidden) byId("search").value = "";
  drawPage();
}

function matching() {
  const wanted = byId("search").value.trim().toLowerCase();
  return columns.filter(({ name }) => name.toLowerCase().includes(wanted));
}

function drawPage() {
  const found = matching();
  const end = Math.min(start + PAGE_ROWS, found.length);
  const focused = document.activeElement.getAttribute("aria-label");
  byId("columns").replaceChildren(...found.slice(start, end).map(rowOf));
  Array.from(byId("columns").querySelectorAll("[aria-label]")).find((field) => field.ariaLabel === focused)?.focus();
  byId("place").textContent = found.length
    ? `Columns ${count(start + 1)} to ${count(end)} of ${count(found.length)}`
    : "No column has that in its name.";
  byId("all-label").textContent = `Give all ${count(found.length)} a role`;
  byId("previous").disabled = start === 0;
  byId("next").disabled = end === found.length;
  drawRoles();
}

function rowOf({ name, values, kind, remark }) {
  const row = template.cloneNode(true);
  const [box, select] = row.querySelectorAll("input, select");
  row.dataset.name = row.querySelector("bdi").textContent = name;
  row.querySelector(".values").append(...values.map((value) => element("bdi", value)));
  row.querySelector(".kind").textContent = kind;
  row.querySelector(".remark").textContent = remark;
  row.classList.toggle("unclear", kind === "unclear");
  box.checked = asText.has(name);
  box.parentElement.hidden = kind === "categories" && !box.checked;
  box.setAttribute("aria-label", `${box.parentElement.textContent.trim()}: ${name}`);
  box.addEventListener("change", () => (box.checked ? asText.add(name) : asText.delete(name)));
  select.setAttribute("aria-label", `Role of ${name}`);
  select.addEventListener("change", () => assignInRow(name, select.value));
  return row;
}

function drawRoles() {
  byId("target").value = having("target")[0] ?? "";
  for (const row of byId("columns").rows) {
    row.dataset.role = row.querySelector("select").value = roles.get(row.dataset.name) ?? "";
  }
  byId("roles-given").textContent = [
    `Judge: ${count(columns.length - roles.size)}.`,
    ...ROLES.map(({ value, text }) => describeRole(text, having(value))),
  ].join(" ");
}

function describeRole(label, names) {
  const shown = names.slice(0, NAMED_PER_ROLE).map((name) => `\u2068${name}\u2069`);
  const more = names.length > shown.length ? ` and ${count(names.length - shown.length)} more` : "";
  return names.length ? `${label}: ${shown.join(", ")}${more}.` : "";
}

// Arrow keys choose every role on their way, so a role that was only taken in passing goes back.
function assignInRow(name, role) {
  if (displaced?.by === name) roles.set(displaced.name, displaced.role);
  const [holder] = isSingle(role) ? having(role) : [];
  assign([name], role);
  displaced = holder === undefined ? null : { name: holder, role, by: name };
}

function assign(names, role) {
  displaced = null;
  if (isSingle(role)) having(role).forEach((name) => roles.delete(name));
  names.forEach((name) => (role ? roles.set(name, role) : roles.delete(name)));
  drawRoles();
}

function isSingle(role) {
  return ROLES.some(({ value, dataset }) => value === role && "single" in dataset);
}

function turnTo(row) {
  start = row;
  drawPage();
}

byId("target").addEventListener("change", ({ target }) => assign(target.value ? [target.value] : [], "target"));
byId("all-roles").addEventListener("change", ({ target }) => {
  const names = matching().map(({ name }) => name);
  assign(names.filter((name) => !isSingle(roles.get(name))), target.value);
  target.value = "none";
});
byId("search").addEventListener("input", () => turnTo(0));
byId("search").addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());
byId("previous").addEventListener("click", () => turnTo(start - PAGE_ROWS));
byId("next").addEventListener("click", () => turnTo(start + PAGE_ROWS));
