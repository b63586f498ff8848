// What a table's pages share: the heading, the search and the filters, all of which live in the link.
import { link, tablePath, url } from "../api.js";
import { form, h, select } from "../dom.js";
import { badge, heading } from "../parts.js";

const ops = {
  eq: "=",
  ne: "≠",
  gt: ">",
  ge: "≥",
  lt: "<",
  le: "≤",
  contains: "contains",
  starts: "starts with",
  null: "is NULL",
  notnull: "is not NULL",
};

const selecting = ["key", "column", "op", "value"];

export const only = (params, ...more) =>
  new URLSearchParams([...params].filter(([name]) => selecting.includes(name) || more.includes(name)));

// changed returns the parameters with some set or, if they are empty, removed. It goes back to the first page.
export function changed(params, changes) {
  const next = new URLSearchParams(params);
  for (const [name, value] of Object.entries({ cursor: "", ...changes })) {
    if (value) next.set(name, value);
    else next.delete(name);
  }
  return next;
}

function filtersOf(params) {
  return params
    .getAll("column")
    .map((column, i) => ({ column, op: params.getAll("op")[i], value: params.getAll("value")[i] }));
}

function withFilters(params, filters) {
  const next = changed(params, { column: "", op: "", value: "" });
  for (const filter of filters) for (const name of ["column", "op", "value"]) next.append(name, filter[name] ?? "");
  return next;
}

export const narrowed = (params, filter) => withFilters(params, [...filtersOf(params), filter]);

export function tableHeading(table, params, current, subtitle) {
  const path = tablePath(table.name);
  const tab = (label, href) => h("a.button", { href, "aria-current": label === current && "page" }, label);
  const download = (label, format) =>
    h(
      "a.button",
      { href: url(`${path}/export`, changed(only(params, "sort", "desc"), { format })), download: "" },
      label,
    );
  return heading(
    [table.name, " ", table.view && badge("", "view")],
    subtitle,
    table.every && tab("Chart", link(`${path}/windows`)),
    tab("Rows", link(path, only(params))),
    !table.every && tab("Groups", link(`${path}/groups`, only(params))),
    table.last_run > 0 && tab("Runs", link("runs", { table: table.name })),
    download("↓ CSV", "csv"),
    download("↓ JSON", "json"),
  );
}

export function selectors(table, path, params) {
  const go = (next) => (location.hash = link(path, next));
  const filters = filtersOf(params);
  const value = h("input.grow", { id: "value", name: "value", placeholder: "Value", "aria-label": "Value" });
  const adder = form(
    ".row",
    (filter) => go(narrowed(params, filter)),
    select(
      { id: "column", name: "column", "aria-label": "Column" },
      table.columns.map((c) => c.name),
    ),
    select(
      {
        name: "op",
        "aria-label": "Condition",
        onchange: (event) => (value.disabled = event.target.value.endsWith("null")),
      },
      Object.entries(ops),
    ),
    value,
    h("button.primary", "Add"),
  );
  adder.hidden = true;
  const toggle = (event) => {
    adder.hidden = !adder.hidden;
    event.target.ariaExpanded = !adder.hidden;
    adder.elements.column.focus();
  };
  const label = `Search by ${table.key[0]}`;
  const search = h("input.grow", {
    id: "search",
    name: "key",
    type: "search",
    value: params.get("key"),
    placeholder: `${label}  ( / )`,
    "aria-label": label,
  });
  search.addEventListener("input", () => search.value === "" && go(changed(params, { key: "" })));
  const chip = (filter) => {
    const text = `${filter.column} ${ops[filter.op]} ${filter.op?.endsWith("null") ? "" : filter.value}`;
    return h(
      "a.button.chip",
      {
        href: link(
          path,
          withFilters(
            params,
            filters.filter((other) => other !== filter),
          ),
        ),
        "aria-label": `Remove the filter ${text}`,
      },
      text,
      h("span.soft", "✕"),
    );
  };
  return [
    h(
      ".row",
      table.key.length > 0 && form(".row.grow", ({ key }) => go(changed(params, { key })), search),
      h("button", { id: "filter", "aria-expanded": "false", onclick: toggle }, "Filter"),
      filters.map(chip),
    ),
    adder,
  ];
}
