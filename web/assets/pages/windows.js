// Distinct counts over time, rolled up to any length.
import { get, link, tablePath } from "../api.js";
import { series } from "../charts.js";
import { h, select } from "../dom.js";
import * as format from "../format.js";
import { badge, card, empty, grid } from "../parts.js";
import { changed, tableHeading } from "./selection.js";

const limit = 60;

// label spells a window's start as finely as its length needs. Windows are in UTC, and so it is.
function label(start, every) {
  const unit = every.replace(/\d+/, "");
  return (start ?? "All of time").replace("T", " ").slice(0, { y: 4, mo: 7, w: 10, d: 10, h: 16, m: 16 }[unit] ?? 19);
}

const method = (algo) => (algo === "exact" ? "counted exactly" : `estimated by ${algo}`);

export async function windows({ name, params, signal }) {
  const path = `${tablePath(name)}/windows`;
  const found = await get(path, { every: params.get("every"), before: params.get("before"), limit }, signal);
  const count = (w) => `${w.saturated ? "over " : ""}${format.count(w.distinct)}`;
  const points = found.windows.map((w) => ({
    at: Date.parse(w.window_start) || 0,
    until: Date.parse(w.window_end) || 1,
    value: w.distinct,
    faint: w.open,
    label: label(w.window_start, found.every),
    text: count(w),
  }));
  const step = (text, before, enabled) =>
    h("a.button", { href: Boolean(enabled) && link(path, changed(params, { before })) }, text);
  const controls = h(
    ".row",
    select(
      {
        id: "every",
        "aria-label": "Length of windows",
        onchange: (event) => (location.hash = link(path, { every: event.target.value })),
      },
      found.lengths.map((length) => [length, `Every ${length}`]),
      found.every,
    ),
    step("← Earlier", found.windows[0]?.window_start, found.more),
    step("Latest", "", params.has("before")),
  );
  const columns = [
    { title: "Window (UTC)" },
    { title: "Distinct", kind: "number" },
    { title: "Events", kind: "number" },
    { title: "Late", kind: "number.optional" },
  ];
  const row = (w) => ({
    cells: [
      [label(w.window_start, found.every), " ", w.open && badge("", "open")],
      count(w),
      format.count(w.events),
      format.count(w.late),
    ],
  });
  return {
    title: name,
    refresh: params.has("before") ? 0 : 5000,
    content: [
      tableHeading(
        { name, view: true, every: found.every, last_run: 1 },
        new URLSearchParams(),
        "Chart",
        `Distinct values of ${found.field}, ${method(found.algo)}`,
      ),
      card(
        "Distinct values",
        controls,
        points.length
          ? [series(points), grid("Windows", columns, found.windows.toReversed().map(row), "tall")]
          : empty("No windows yet", h("p", "They appear as events are counted.")),
      ),
    ],
  };
}
