// The live feed. EventSource cannot send a header, so the events are read from a fetch.

import { parse, request } from "./api.js";

const RETRY_MS = 1000;
// The guard speaks every two seconds.
const SILENCE_MS = 12000;

/** Calls `on.hello` and `on.news` for events and `on.lost` between connections. Ends with the token's refusal. */
export async function follow(on) {
  for (;;) {
    try {
      await listen(on);
    } catch (error) {
      if (error.status === 401) return error;
    }
    on.lost();
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

async function listen(on) {
  const connection = new AbortController();
  const watch = () => setTimeout(() => connection.abort(), SILENCE_MS);
  let watchdog = watch();
  try {
    const response = await request("feed", { signal: connection.signal });
    for await (const [name, data] of events(response.body.pipeThrough(new TextDecoderStream()).getReader())) {
      on[name](parse(data));
      clearTimeout(watchdog);
      watchdog = watch();
    }
  } finally {
    // A feed that nobody reads must not go on holding calls.
    connection.abort();
    clearTimeout(watchdog);
  }
}

async function* events(reader) {
  const fields = {};
  let unfinished = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = read.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const line of lines) {
      const colon = line.indexOf(": ");
      if (line) fields[line.slice(0, colon)] = line.slice(colon + 2);
      else yield [fields.event, fields.data];
    }
  }
}
