// What the feed has said so far, and a way for the views to hear of changes.

const listeners = { connected: [], entries: [], conversations: [], held: [] };

export const live = {
  /** The judge, the mode and the thresholds. */
  setup: null,
  /** The calls that wait, oldest first. */
  held: [],
  /** Seconds by which the guard's clock is ahead of this one. */
  skew: 0,
};

export const on = (name, listener) => listeners[name].push(listener);
export const tell = (name, value) => listeners[name].forEach((listener) => listener(value));

export function connect(setup) {
  live.setup = setup;
  tell("connected");
}

export function take({ news, conversations, now }) {
  live.skew = now - Date.now() / 1000;
  if (conversations.length) tell("conversations", conversations);
  if (news.entries.length) tell("entries", news.entries);
  const known = new Map([...live.held, ...news.approvals].map((approval) => [approval.id, approval]));
  hold(news.held.map((id) => known.get(id)));
}

export function hold(approvals) {
  if (approvals.length === live.held.length && approvals.every((each, index) => each === live.held[index])) return;
  live.held = approvals;
  tell("held", approvals);
}
