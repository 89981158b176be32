// Everything that has been chosen, as a list of values under the name of each option.
import { columnChoices, restoreColumnChoices } from "./columns.js";
import { byId } from "./dom.js";
import { Problem } from "./server.js";

const form = byId("form");
const fieldsIn = (part) => Array.from(part.querySelectorAll("[name]:enabled"));
const linesOf = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);

function valuesIn(part) {
  const valuesOf = ({ type, value }) =>
    type === "number" ? linesOf(value && String(Number(value))) : type === "textarea" ? linesOf(value) : [value];
  return Object.fromEntries(fieldsIn(part).map((field) => [field.name, valuesOf(field).filter(Boolean)]));
}

export const choices = () => ({ ...valuesIn(form), ...columnChoices() });

export const readingChoices = () => ({ ...valuesIn(byId("reading")), text: columnChoices().text });

export function areSame(one, other) {
  const names = Object.keys({ ...one, ...other });
  return names.every((name) => JSON.stringify(one[name] ?? []) === JSON.stringify(other[name] ?? []));
}

export function restoreChoices(saved) {
  form.reset();
  for (const field of form.querySelectorAll("[name]")) {
    if (saved[field.name]?.length) field.value = saved[field.name].join("\n");
  }
  restoreColumnChoices(saved);
  followMethod();
}

export function listSheets(names) {
  const list = form.elements.sheet;
  list.replaceChildren(list.options[0], ...names.map((name) => new Option(name, name)));
  byId("sheet-field").hidden = names.length < 2;
}

// A browser's own check says nothing about a field in a closed section.
export function checkNumbers(part) {
  const field = fieldsIn(part).find(({ validity }) => !validity.valid);
  if (!field) return;
  const range = `from ${field.min}${field.max ? ` to ${field.max}` : " up"}`;
  throw new Problem(`“${field.labels[0].firstChild.textContent}” takes a whole number ${range}, or nothing.`, field.name);
}

function followMethod() {
  for (const label of form.querySelectorAll("[data-methods]")) {
    label.hidden = label.control.disabled = !label.dataset.methods.split(" ").includes(form.elements.method.value);
  }
}

form.elements.method.addEventListener("change", followMethod);
