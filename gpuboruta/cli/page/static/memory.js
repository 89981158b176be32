// The upload and the choices, kept over a reload. A tab has its own, and a new tab takes the latest.
const NAME = "gpuboruta";

export function remember(state) {
  try {
    for (const storage of [sessionStorage, localStorage]) storage.setItem(NAME, JSON.stringify(state));
  } catch {
    // A browser may forbid storage, and the page works without it.
  }
}

export function recall() {
  try {
    const own = sessionStorage.getItem(NAME);
    return { ...JSON.parse(own ?? localStorage.getItem(NAME)), isOwn: own !== null };
  } catch {
    return {};
  }
}
