// Risk and drift, call by call, against the thresholds at which the guard asks and warns.

import { fill, h, svg } from "./dom.js";
import { toneOf } from "./evidence.js";
import { clock } from "./format.js";
import { live } from "./live.js";

const HIGHEST_RISK = 2;
const DOTS_FOR_ALL = 60;

export function plot(figure, calls, choose) {
  figure.hidden = calls.length < 2;
  if (figure.hidden) return;
  const x = (index) => (100 * index) / (calls.length - 1);
  const y = (share) => 100 * (1 - share);
  const points = (height) => calls.map((call, index) => `${x(index)},${y(height(call))}`).join(" ");
  const risks = points((call) => call.risk / HIGHEST_RISK);
  const { ask_risk: ask, warn_risk: warn } = live.setup.thresholds;
  const levels = Object.entries({ ask, warn }).map(([name, risk]) => {
    const level = `${y(risk / HIGHEST_RISK)}%`;
    return [svg("line", { x2: "100%", y1: level, y2: level }), svg("text", { x: -10, y: level }, name)];
  });
  const curves = svg(
    "svg",
    { viewBox: "0 0 100 100", preserveAspectRatio: "none" },
    svg("polygon", { points: `0,100 ${risks} 100,100` }),
    svg("polyline.drift", { points: points((call) => call.drift) }),
    svg("polyline.risk", { points: risks }),
  );
  const dots = calls.map((call, index) => {
    const tone = toneOf(call);
    if (tone === "ran" && calls.length > DOTS_FOR_ALL) return null;
    const place = { cx: `${x(index)}%`, cy: `${y(call.risk / HIGHEST_RISK)}%`, r: tone === "ran" ? 3 : 5 };
    const label = `${clock(call.time)} ${call.summary}\nrisk ${call.risk.toFixed(2)}, drift ${call.drift.toFixed(2)}`;
    return svg("circle", { ...place, "data-tone": tone, onclick: () => choose(call) }, svg("title", label));
  });
  const highest = Math.max(...calls.map((call) => call.risk)).toFixed(2);
  fill(
    figure,
    svg("svg", { role: "img", "aria-label": `Risk and drift by call. The highest risk is ${highest}.` }, levels, curves, dots),
    h(
      "figcaption",
      h("time", clock(calls[0].time)),
      h("span.legend", h("span.risk", "risk"), h("span.drift", "drift from the task")),
      h("time", clock(calls.at(-1).time)),
    ),
  );
}
