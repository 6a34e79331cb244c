// The audit trail: every entry, newest first, with search and export.

import { get, request } from "./api.js";
import { action, badge, blank, failure, fill, folding, h } from "./dom.js";
import { particulars, toneOf } from "./evidence.js";
import { byline, moment } from "./format.js";
import { on } from "./live.js";
import { exact } from "./text.js";

const root = document.getElementById("audit");
const form = root.querySelector("form");
const results = root.querySelector(".results");
const fresh = root.querySelector(".fresh");
const TYPING_MS = 300;
let newest = null;
let typing;

const query = () => ({ ...Object.fromEntries(new URLSearchParams(form.show.value)), search: form.search.value });

export async function show() {
  clearTimeout(typing);
  const asked = (newest = query());
  fresh.hidden = true;
  results.ariaBusy = "true";
  const content = await get("entries", asked).then(
    (page) => (page.entries.length ? h("div.table", rows(page, asked)) : nothing(asked)),
    (error) => failure(error, show),
  );
  if (asked !== newest) return;
  fill(results, content).ariaBusy = null;
}

export function search() {
  location.hash = "#/audit";
  root.hidden = false;
  form.search.select();
}

function nothing({ search }) {
  return blank(search ? "Nothing matches" : "Nothing here yet", h("p", "Try other words, or show everything."));
}

function rows({ entries, more }, asked) {
  const onclick = action(async ({ target }) => {
    const page = await get("entries", { ...asked, before: entries.at(-1).number });
    target.replaceWith(fill(new DocumentFragment(), rows(page, asked)));
  });
  return [entries.map(row), more && h("button.quiet.more", { onclick }, "Show older")];
}

function row(entry) {
  const tone = toneOf(entry);
  const head = h(
    "summary",
    h("time", moment(entry.time)),
    badge(tone || entry.kind, tone),
    h(["call", "output"].includes(entry.kind) ? "code.what" : "span.what", exact(entry.summary)),
    h("span.facts", exact(byline(entry))),
  );
  const link = () => h("a", { href: `#/conversations/${entry.conversation}` }, "Open the conversation");
  return folding(head, () => h("div.opened", particulars(entry), entry.conversation && link()));
}

async function download({ target }) {
  const { format } = target.dataset;
  target.disabled = true;
  try {
    const href = URL.createObjectURL(await (await request(`export.${format}`, { query: query() })).blob());
    h("a", { href, download: `sentinel-audit.${format}` }).click();
    URL.revokeObjectURL(href);
  } finally {
    target.disabled = false;
  }
}

form.addEventListener("submit", action(show));
form.addEventListener("input", () => {
  clearTimeout(typing);
  typing = setTimeout(show, TYPING_MS);
});
fresh.addEventListener("click", show);
for (const button of form.querySelectorAll("[data-format]")) button.addEventListener("click", action(download));
on("entries", () => (fresh.hidden = false));
