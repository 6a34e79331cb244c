// Requests to the guard. The token stays in this tab, and travels only in a header.

const KEY = "operator-token";

export class Refusal extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const token = {
  get: () => sessionStorage.getItem(KEY) ?? "",
  // A header can carry nothing else.
  set: (value) => sessionStorage.setItem(KEY, value.trim().replace(/[^ -~]/g, "?")),
  forget: () => sessionStorage.removeItem(KEY),
};

/** The response, once it is known to be a good one. */
export async function request(path, { query, body, ...options } = {}) {
  const response = await fetch(`api/${path}${query ? `?${new URLSearchParams(query)}` : ""}`, {
    ...options,
    headers: { "x-sentinel-operator": token.get() },
    body: body && JSON.stringify(body),
  }).catch(() => {
    throw new Refusal(0, "The guard cannot be reached.");
  });
  if (!response.ok) throw new Refusal(response.status, (await response.json()).error);
  return response;
}

/** JSON, with whole numbers that a double would round kept digit for digit. */
export function parse(text) {
  return JSON.parse(text, (_, value, context) =>
    context && Number.isInteger(value) && !Number.isSafeInteger(value) ? JSON.rawJSON(context.source) : value,
  );
}

export const get = async (path, query) => parse(await (await request(path, { query })).text());
export const post = async (path, body) => (await request(path, { method: "POST", body })).json();
export const remove = (path) => request(path, { method: "DELETE" });
