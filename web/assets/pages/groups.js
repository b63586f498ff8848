import { get, link, tablePath } from "../api.js";
import { bars } from "../charts.js";
import { h, select } from "../dom.js";
import { cell, empty, problem } from "../parts.js";
import { changed, narrowed, only, selectors, tableHeading } from "./selection.js";
import { firstRows, isNumeric } from "./table.js";

const limit = 30;

async function chart(path, params, signal) {
  const by = params.get("by");
  if (!by)
    return empty(
      "Choose a column to group by",
      h("p", "Its commonest values will be charted. Search and filters apply."),
    );
  const { groups, more } = await get(`${path}/groups`, changed(params, { limit }), signal);
  const rowsOf = (value) =>
    link(path, narrowed(only(params), { column: by, op: value === null ? "null" : "eq", value }));
  if (groups.length === 0) return empty("No rows match");
  return [
    bars(
      groups.map((group) => ({
        label: h("a", { href: rowsOf(group.value) }, cell(group.value, true)),
        value: group.aggregate,
      })),
    ),
    more && h("p.soft", `These are the greatest ${limit}. The SQL page can list them all.`),
  ];
}

export async function groups({ name, params, signal }) {
  const path = tablePath(name);
  const [table, drawn] = await Promise.all([
    firstRows(path, { limit: 1 }, signal),
    chart(path, params, signal).catch(problem),
  ]);
  const go = (changes) => (location.hash = link(`${path}/groups`, changed(params, changes)));
  const numbers = table.columns.filter((c) => (isNumeric(c) || c.type === "other") && !c.own);
  const measures = numbers.flatMap((c) =>
    ["sum", "avg", "min", "max"].map((fn) => [`${fn} ${c.name}`, `${fn} of ${c.name}`]),
  );
  const measure = (event) => {
    const [fn, ...of] = event.target.value.split(" ");
    go({ function: fn, of: of.join(" ") });
  };
  return {
    title: name,
    content: [
      tableHeading(table, params, "Groups", "One bar for each value of a column"),
      h(
        "section.card.stack",
        selectors(table, `${path}/groups`, params),
        h(
          ".fields",
          h(
            "label",
            "Group by",
            select(
              { id: "by", onchange: (event) => go({ by: event.target.value }) },
              [["", "Choose…"], ...table.columns.map((c) => c.name)],
              params.get("by"),
            ),
          ),
          h(
            "label",
            "Show",
            select(
              { id: "measure", onchange: measure },
              [["", "number of rows"], ...measures],
              `${params.get("function")} ${params.get("of")}`,
            ),
          ),
        ),
        drawn,
      ),
    ],
  };
}
