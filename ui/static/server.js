// Posts to the server, and keeps track of whether it is there.

const PATIENCE = 10_000; // milliseconds for a poll; any other request may take minutes
const asked = {}; // how often each action was posted, so that a late answer can be dropped

export const server = { isLost: false, isClosed: false };

// Resolves to the reply: `html`, a `refusal`, or neither if it is out of date.
export async function ask(action, fields) {
  const turn = (asked[action] = (asked[action] ?? 0) + 1);
  const reply = await send(action, fields);
  // Only a poll ends the loss, since the page then has to catch up.
  if (!reply || action === "job") server.isLost = !reply;
  server.isClosed ||= Boolean(reply?.closed);
  if (server.isClosed || turn !== asked[action]) return {};
  return reply ?? (action === "job" ? {} : { refusal: "The server did not answer. Try again." });
}

async function send(action, fields) {
  try {
    const response = await fetch(action + location.search, {
      method: "POST",
      body: new URLSearchParams(fields),
      signal: action === "job" ? AbortSignal.timeout(PATIENCE) : null,
    });
    if (response.status === 403) return { closed: true }; // another server has the port now
    if (response.status >= 500) return null;
    return response.ok ? await response.json() : { refusal: response.statusText };
  } catch {
    return null; // no connection, or an answer that was cut short
  }
}
