import { get, link, tablePath } from "../api.js";
import { changesByRun } from "../charts.js";
import { h } from "../dom.js";
import { card, empty, heading } from "../parts.js";
import { runList } from "../reports.js";

const limit = 50;

export async function runs({ params, signal }) {
  const [table, before] = [params.get("table"), params.get("before")];
  const { runs: found } = await get("runs", { table, before, limit: limit + 1 }, signal);
  const list = found.slice(0, limit);
  const step = (id, label, enabled, from) =>
    h("a.button", { id, href: enabled && link("runs", { table, before: from }) }, label);
  const pager =
    (before || found.length > limit) &&
    h(
      "nav.row.end",
      { "aria-label": "Pages" },
      step("newest", "Newest", Boolean(before)),
      step("older", "Older →", found.length > limit, list.at(-1)?.run),
    );
  return {
    title: "Runs",
    live: !before,
    content: [
      heading(
        "Runs",
        table ? ["On ", h("a", { href: link(tablePath(table)) }, table)] : "Every load and undo, newest first",
      ),
      list.length
        ? [card("Changes by run", null, changesByRun(list.toReversed())), card("History", null, runList(list), pager)]
        : h(
            ".card",
            empty(
              "No runs yet",
              h("p", "Each load and undo will be listed here."),
              h("a.button.primary", { href: "#/upload" }, "Upload a file"),
            ),
          ),
    ],
  };
}
