// Requests to gpuboruta.

export class Problem extends Error {
  // `status` is absent where no answer came.
  constructor(message, control, status) {
    super(message);
    Object.assign(this, { control, status });
  }
}

const NO_ANSWER = "gpuboruta is not answering. Check that it is still running.";

export async function ask(method, url, body, signal) {
  const isPlain = body === undefined || body instanceof Blob;
  const content = isPlain ? { body } : { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  let response, answer;
  try {
    response = await fetch(url, { method, signal, ...content });
    answer = await (response.headers.get("Content-Type") === "application/json" ? response.json() : response.text());
  } catch {
    throw new Problem(NO_ANSWER);
  }
  if (response.ok) return answer;
  throw answer.message ? new Problem(answer.message, answer.control, response.status) : new Problem(NO_ANSWER);
}
