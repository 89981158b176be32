export const byId = (id) => document.getElementById(id);

export const count = (number) => number.toLocaleString("en");

export function element(tag, textContent) {
  return Object.assign(document.createElement(tag), { textContent });
}
