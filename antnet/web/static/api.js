// Requests to the server. A refusal becomes an Error with the server's own sentence.

export async function request(method, path, body, signal) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const response = await fetch(`api/${path}`, {
    method,
    signal,
    body: isJson ? JSON.stringify(body) : body,
    headers: isJson ? { "Content-Type": "application/json" } : {},
  }).catch(() => {
    throw new Error("The server does not answer. Is antnet serve still running?");
  });
  const isReplyJson = response.headers.get("Content-Type") === "application/json";
  const reply = await (isReplyJson && response.status !== 204 ? response.json() : response.blob());
  if (!response.ok) throw new Error(reply.detail ?? `The server failed (${response.status}).`);
  return reply;
}

export const picture = (photo) => `api/pictures/${photo.file}`;
export const thumbnail = (photo) => `${picture(photo)}?small=true`;
