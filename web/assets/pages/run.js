import { call, follow, get, link } from "../api.js";
import { stageGraph } from "../charts.js";
import { h, put } from "../dom.js";
import * as format from "../format.js";
import { card, empty, heading, notice, paged, problem } from "../parts.js";
import {
  change,
  changedBy,
  counts,
  isSum,
  progress,
  reject,
  remarks,
  runLink,
  scopeOf,
  statusOf,
  tableLink,
  tablesOf,
} from "../reports.js";

const limit = (after) => (after ? 50 : 6);

async function changes(run, op, signal) {
  const path = `runs/${run.run}`;
  const parts = run.tables ?? [run];
  const kinds = Object.entries({
    insert: parts.some((part) => part.inserted),
    update: parts.some((part) => part.updated + part.retired),
    delete: parts.some((part) => part.deleted),
  }).filter(([, isThere]) => isThere);
  if (kinds.length === 0)
    return (
      run.status === "committed" &&
      card("Changes", null, empty("Nothing changed", h("p", "The table already matched the file.")))
    );
  const tab = (value, label) =>
    h(
      "a.button",
      { id: `op-${value}`, href: link(path, { op: value }), "aria-current": value === op && "true" },
      label,
    );
  const list = await paged(async (after) => {
    const page = await get(`${path}/changes`, { op, after, limit: limit(after) }, signal);
    const none = h(
      "p.soft",
      run.expired
        ? "They are no longer kept."
        : "This run filled an empty table, or emptied one again, so its rows are not listed one by one.",
    );
    return { items: page.changes.length ? page.changes.map((diff) => change(diff)) : [none], next: page.next };
  });
  return card(
    "Changes",
    kinds.length > 1 &&
      h(
        ".row",
        tab("", "All"),
        kinds.map(([kind]) => tab(kind, `${kind[0].toUpperCase()}${kind.slice(1)}s`)),
      ),
    list,
  );
}

async function rejects(run, signal) {
  if (!run.rejected) return null;
  const list = await paged(async (after) => {
    const page = await get(`runs/${run.run}/rejects`, { after, limit: limit(after) }, signal);
    return {
      items: page.rejects.length ? page.rejects.map(reject) : [h("p.soft", "They are not kept.")],
      next: page.next,
    };
  });
  return card("Rejects", h("span.soft", "To mend them: ", h("code", `loader rejects ${run.run} --to csv`)), list);
}

// confirmUndo shows a dry run of the undo, and does the real one only when asked again.
async function confirmUndo(run) {
  const [body, bar] = [h(".stack"), progress()];
  const owned = run.table + scopeOf(run);
  const confirm = h(
    "button.primary.danger",
    { id: "confirm", disabled: true, onclick: () => attempt(false) },
    `Undo run ${run.run}`,
  );
  const dialog = h(
    "dialog",
    { "aria-label": `Undo run ${run.run}`, onclose: () => dialog.remove() },
    h(
      ".stack",
      h("h2", `Undo run ${run.run}?`),
      h("p", `The rows of ${owned} go back to how they were before it. The undo is recorded as a new run.`),
      body,
      h(".row.end", h("button", { autofocus: true, onclick: () => dialog.close() }, "Keep it"), confirm),
    ),
  );
  async function attempt(dry) {
    confirm.disabled = true;
    try {
      const report = await follow(await call("POST", `runs/${run.run}/undo`, { "dry-run": dry }), (submission) => {
        bar.show(submission);
        if (!bar.isConnected) put(body, bar);
      });
      put(body, remarks(report), !report.error && counts(report));
      confirm.disabled = report.status !== "dry-run";
      if (report.status === "committed" && dialog.open) {
        dialog.close();
        location.hash = link(`runs/${report.run}`);
      }
    } catch (error) {
      put(body, problem(error));
    }
  }
  document.body.append(dialog);
  addEventListener("hashchange", () => dialog.close(), { once: true });
  dialog.showModal();
  await attempt(true);
}

export async function run({ name, params, signal }) {
  const run = await get(`runs/${name}`, {}, signal);
  const table = isSum(run) ? run.table : [tableLink(run.table), scopeOf(run)];
  const mode = run.mode === "mixed" ? "Loads" : run.mode[0].toUpperCase() + run.mode.slice(1);
  const what = run.undoes
    ? ["Undo of ", runLink(run.undoes), " on ", table]
    : [mode, run.created ? " into new table " : " into ", table];
  const facts = [
    run.key && `key ${run.key.join(", ")}`,
    run.files && `from ${run.files.map((file) => file.name).join(", ")}`,
    run.job && `job ${run.job}`,
    format.time(run.started_at),
    format.duration(run.duration_ms),
  ];
  const undoable =
    run.status === "committed" &&
    run.mode !== "distinct" &&
    !run.undoes &&
    !run.undone_by &&
    !run.expired &&
    (run.tables ?? [run]).some(changedBy);
  return {
    title: `Run ${run.run}`,
    content: [
      heading(
        [`Run ${run.run} `, statusOf(run)],
        [what, facts.filter(Boolean).map((fact) => ` · ${fact}`)],
        undoable && h("button.danger", { id: "undo", onclick: () => confirmUndo(run) }, "Undo…"),
      ),
      run.undone_by && notice("", "It was undone by ", runLink(run.undone_by), "."),
      remarks(run),
      counts(run),
      tablesOf(run),
      h(".two.even", await Promise.all([changes(run, params.get("op") ?? "", signal), rejects(run, signal)])),
      run.stages &&
        card(
          "Stages",
          h(
            "span.soft",
            "Time is summed over the workers",
            run.spilled_bytes && ` · ${format.bytes(run.spilled_bytes)} spilled`,
          ),
          stageGraph(run.stages),
        ),
    ],
  };
}
