// The bar at the foot of the window, which keeps messages and progress in view.
import { byId } from "./dom.js";

export function showStatus(status, { step = "", isBusy = false } = {}) {
  byId("bar").hidden = false;
  if (byId("status").textContent !== status) byId("status").textContent = status; // or it is read aloud again
  byId("step").textContent = step;
  byId("progress").hidden = !isBusy;
}

export function showProblem({ message, control }) {
  clearProblem();
  showStatus("");
  Object.assign(byId("error"), { textContent: message, hidden: false });
  const field = control && (byId("form").elements[control] ?? byId(control));
  if (!field) return;
  field.closest("details")?.setAttribute("open", "");
  field.setAttribute("aria-invalid", "true");
  field.focus();
}

export function clearProblem() {
  byId("error").hidden = true;
  document.querySelector("[aria-invalid]")?.removeAttribute("aria-invalid");
}
