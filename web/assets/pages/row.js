import { get, link, tablePath } from "../api.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import { card, cell, empty, heading } from "../parts.js";
import { change, runLink } from "../reports.js";

export async function row({ name, params, signal }) {
  const { columns, key, values, origin, history } = await get(`${tablePath(name)}/row`, params, signal);
  const title = key.map((part) => values[columns.findIndex((c) => c.name === part)] ?? "NULL").join(", ") || "A row";
  const source = origin && [
    " · written by ",
    runLink(origin.run),
    origin.partition !== undefined
      ? ` from partition ${origin.partition}, offset ${origin.line}`
      : origin.line > 0 && ` from ${origin.file}, line ${format.count(origin.line)}`,
  ];
  const event = (e) =>
    change(e, [runLink(e.run), e.undoes && h("span", `undid run ${e.undoes}`), h("span.soft", format.time(e.at))]);
  return {
    title,
    content: [
      heading(title, ["In ", h("a", { href: link(tablePath(name)) }, name), source]),
      h(
        ".two.even",
        card(
          "Values",
          null,
          h(
            "dl.whole",
            columns.map((c, i) => [h("dt", c.name), h(c.own ? "dd.soft" : "dd", cell(values[i]))]),
          ),
        ),
        card(
          "History",
          null,
          history.length
            ? history.map(event)
            : empty("No recorded changes", h("p", "History goes back as far as the table’s undo data.")),
        ),
      ),
    ],
  };
}
