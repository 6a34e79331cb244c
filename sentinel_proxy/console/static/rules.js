// The standing rules that "Always allow" wrote.

import { get, remove } from "./api.js";
import { action, blank, failure, fill, h, toast } from "./dom.js";
import { byline, moment } from "./format.js";
import { on } from "./live.js";
import { exact } from "./text.js";

const root = document.getElementById("rules");

export async function show() {
  const content = await get("rules").then(
    ({ rules }) =>
      rules.length
        ? h("div.table", rules.reverse().map(row))
        : blank("No standing rules", h("p", "The rules in config.toml are not listed here.")),
    (error) => failure(error, show),
  );
  fill(root.querySelector(".results"), content);
}

function row({ id, client, summary, operator, time }) {
  const onclick = action(async () => {
    await remove(`rules/${id}`).finally(show);
    toast("The rule is revoked.");
  });
  return h(
    "div.rule",
    h("code.what", exact(summary)),
    h("span.facts", exact(byline({ client }, moment(time), `by ${operator}`))),
    h("button", { onclick }, "Revoke"),
  );
}

on("entries", (entries) => !root.hidden && entries.some((entry) => entry.outcome === "allowed") && show());
