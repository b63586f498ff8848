import { get, link, tablePath } from "../api.js";
import { h, put } from "../dom.js";
import * as format from "../format.js";
import { cell, empty, grid, problem } from "../parts.js";
import { changed, only, selectors, tableHeading } from "./selection.js";

export const isNumeric = (column) => column.type === "integer" || column.type === "decimal";

// firstRows returns the page or, if the link asks for something wrong, the table's columns and the error.
export async function firstRows(path, params, signal) {
  try {
    return await get(`${path}/rows`, params, signal);
  } catch (error) {
    if (error.status !== 400) throw error;
    return { ...(await get(`${path}/rows`, { limit: 1 }, signal)), error };
  }
}

function rows(page, path, params) {
  const sorted = params.get("sort") ?? page.key[0];
  const columns = page.columns.map((c, i) => {
    const sort = c.name === sorted && (params.has("desc") ? "descending" : "ascending");
    const href = link(path, changed(params, { sort: c.name, desc: sort === "ascending" && "true" }));
    // A view's computed columns may have no type.
    const numeric = isNumeric(c) || (c.type === "other" && page.rows.every((row) => !isNaN(row[i])));
    return {
      title: h("a", { id: `sort-${i}`, href, title: c.type }, c.name),
      sort,
      kind: `${numeric ? "number" : ""}.${c.own ? "soft" : ""}`,
    };
  });
  return grid(
    page.name,
    columns,
    page.rows.map((values, i) => ({
      href: page.ids && link(`${path}/row`, { id: page.ids[i] }),
      cells: values.map((value) => cell(value, true)),
    })),
    "tall",
  );
}

function pager(page, path, params) {
  const step = (id, label, cursor, enabled) =>
    h("a.button", { id, href: Boolean(enabled) && link(path, changed(params, { cursor })) }, label);
  return h(
    "nav.row.end",
    { "aria-label": "Pages" },
    step("first", "First", "", page.previous),
    step("previous", "← Previous", page.previous, page.previous),
    step("next", "Next →", page.next, page.next),
    step("last", "Last", "last", page.next),
  );
}

let counted = {};

// The count takes a scan, so it comes after the page, and is not asked for again while paging.
async function showCount(element, page, path, selection, signal) {
  const question = `${path}?${selection}@${page.last_run}`;
  if (counted.question !== question || Date.now() - counted.at > 60_000) {
    counted = { ...(await get(`${path}/count`, selection, signal)), question, at: Date.now() };
  }
  put(element, format.plural(counted.count, selection.size ? "matching row" : "row"));
}

export async function table({ name, params, signal }) {
  const path = tablePath(name);
  const page = await firstRows(path, params, signal);
  const selection = only(params);
  const count = h("span", { id: "count" }, "Counting rows…");
  if (page.error) put(count, "No rows");
  else if (!page.next && !params.has("cursor"))
    put(count, format.plural(page.rows.length, selection.size ? "matching row" : "row"));
  else showCount(count, page, path, selection, signal).catch(() => put(count, "Many rows"));
  const nothing = () =>
    params.size > 0
      ? empty(
          "No rows match",
          params.has("key") && h("p", "The search matches the start of the key, and case counts."),
          h("a.button", { href: link(path) }, "Show all rows"),
        )
      : empty(
          "There are no rows",
          !page.view && h("a.button", { href: link("upload", { table: name }) }, "Upload a file"),
        );
  return {
    title: name,
    content: [
      tableHeading(page, params, "Rows", [count, page.key.length > 0 && ` · key ${page.key.join(", ")}`]),
      h(
        "section.card.stack",
        selectors(page, path, params),
        page.error
          ? problem(page.error)
          : page.rows.length
            ? [rows(page, path, params), (page.next || page.previous) && pager(page, path, params)]
            : nothing(),
      ),
    ],
  };
}
