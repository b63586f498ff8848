import { call, follow, get, link, send } from "../api.js";
import { form, h, put, select } from "../dom.js";
import * as format from "../format.js";
import { card, heading, notice, problem } from "../parts.js";
import { change, counts, progress, reject, remarks } from "../reports.js";

const modes = [
  ["", "Automatic"],
  ["merge", "Merge: insert and update"],
  ["sync", "Sync: also delete what the file lacks"],
  ["append", "Append: add every row"],
  ["replace", "Replace: keep only the file’s rows"],
];

// Messages name flags, so these go by the same names.
const options = {
  encoding: "utf-8",
  delimiter: "detected",
  decimal: "detected: . or ,",
  "date-format": "detected, as in DD/MM/YYYY",
  skip: "lines above the header",
  footer: "lines at the end",
  column: "NAME:TYPE, …",
  drop: "NAME, …",
  null: "another spelling of NULL",
  "max-rejects": "N or N%",
  "max-deletes": "N or N%",
};
const choices = {
  blank: ["null", "keep"],
  "no-header": ["true"],
  force: ["true"],
  cascade: ["true"],
  "rebuild-indexes": ["true"],
};

function fields(tables, jobs, formats, params) {
  const text = (label, name, placeholder, more) =>
    h("label", label, h("input", { id: name, name, placeholder, autocomplete: "off", autocapitalize: "off", ...more }));
  const usual = params.has("table")
    ? jobs.find((job) => job.table === params.get("table"))
    : jobs.length === 1 && jobs[0];
  return [
    h(
      ".fields",
      jobs.length > 0 &&
        h(
          "label",
          "Job",
          select({ id: "job", name: "job" }, [["", "None"], ...jobs.map((job) => job.name)], usual?.name),
        ),
      text("Table", "table", "", { list: "tables", value: params.get("table") }),
      h("label", "Mode", select({ id: "mode", name: "mode" }, modes)),
      text("Key", "key", ""),
    ),
    h(
      "datalist",
      { id: "tables" },
      tables.filter((table) => !table.view).map((table) => h("option", { value: table.name })),
    ),
    h(
      "details",
      h("summary", "More options"),
      h(
        ".fields",
        Object.entries(options).map(([name, hint]) => text(`--${name}`, name, hint)),
        Object.entries({ format: formats, ...choices }).map(([name, values]) =>
          h("label", `--${name}`, select({ name }, [["", "Default"], ...values])),
        ),
      ),
    ),
  ];
}

function preview(report, apply) {
  const changed = report.inserted + report.updated + report.deleted;
  const shown = report.changes ?? [];
  const target = report.created ? `new table ${report.table}` : report.table;
  const key = report.key ? `key ${report.key.join(", ")}` : "no key";
  const what = `${report.mode} into ${target}, ${key}`;
  const rejects = report.sample_rejects ?? [];
  const some = (listed, all) => listed < all && h("span.soft", `${listed} of ${format.count(all)}`);
  return [
    card(
      report.error ? "It cannot be loaded like this" : "Dry run: nothing has changed yet",
      !report.error &&
        h(
          "button.primary",
          { id: "apply", onclick: apply },
          changed ? `Apply ${format.plural(changed, "change")}` : "Apply",
        ),
      !report.error && h("p.soft", `It would ${what}.`),
      remarks(report),
      report.read > 0 && counts(report),
    ),
    h(
      ".two.even",
      shown.length > 0 &&
        card(
          "Changes",
          some(shown.length, changed),
          shown.map((diff) => change(diff)),
        ),
      rejects.length > 0 && card("Rejects", some(rejects.length, report.rejected), rejects.map(reject)),
    ),
  ];
}

export async function upload({ params, signal }) {
  const [{ tables }, { jobs, formats, max_upload }] = await Promise.all([
    get("tables", {}, signal),
    get("status", {}, signal),
  ]);
  const result = h(".stack", { id: "result", "aria-live": "polite" });
  const title = h("strong", "Choose a file, or drop it here");
  const detail = h("span", `Plain or compressed, up to ${format.bytes(max_upload)}: ${formats.join(", ")}`);
  let file, sent;
  let turn = 0; // rises with each edit, so that a preview of older settings is never shown

  function forget() {
    sent?.then(({ id }) => call("DELETE", `uploads/${id}`, {}, { keepalive: true })).catch(() => {});
    sent = null;
  }

  async function submit(settings, dry) {
    const mine = ++turn;
    const show = (...content) => mine === turn && put(result, content);
    try {
      if (!file) throw new Error("Choose a file first.");
      if (file.size > max_upload)
        throw new Error(`The file is larger than ${format.bytes(max_upload)} (see --max-upload).`);
      const sending = h("progress", { max: file.size || 1, "aria-label": "Sending" });
      const bar = progress();
      show(h(".card.stack", h("strong", `Sending ${file.name}`), sending));
      const { id } = await (sent ??= send(file, (loaded) => (sending.value = loaded), signal));
      const submitted = await call("POST", "runs", { ...settings, upload: id, "dry-run": dry });
      const report = await follow(submitted, (submission) => {
        bar.show(submission);
        if (!bar.isConnected) show(bar);
      });
      if (dry || report.error) show(preview(report, () => submit(settings, false)));
      else if (!signal.aborted) location.hash = link(`runs/${report.run}`);
    } catch (error) {
      if (mine === turn) forget();
      show(problem(error));
    }
  }

  function choose(event) {
    forget();
    file = event.target.files[0];
    if (!file) return;
    put(title, file.name);
    put(detail, `${format.bytes(file.size)} · choose or drop another to replace it`);
    event.target.value = ""; // so that the same file, once mended, can be chosen again
    page.requestSubmit();
  }

  function hint() {
    const job = jobs.find(({ name }) => name === page.elements.job?.value);
    page.elements.table.placeholder = job?.table ?? "from the file’s name";
    page.elements.key.placeholder = job?.key?.join(", ") ?? "automatic";
    page.elements.mode.options[0].text = job?.mode ? `The job’s: ${job.mode}` : "Automatic";
  }

  const over = (state) => () => drop.classList.toggle("over", state);
  const drop = h(
    "label.drop",
    { ondragenter: over(true), ondragleave: over(false), ondrop: over(false) },
    title,
    detail,
    h("input", { id: "file", type: "file", onchange: choose }),
  );
  const page = form(
    ".card.stack",
    (settings) => submit(settings, true),
    drop,
    fields(tables, jobs, formats, params),
    h(".row", h("button", { id: "preview" }, "Preview")),
  );
  page.addEventListener("input", () => {
    turn++;
    hint();
    if (file) put(result, notice("", "The settings have changed. Preview again to see what they would do."));
  });
  hint();
  signal.addEventListener("abort", forget);
  addEventListener("pagehide", forget, { signal });
  return {
    title: "Upload",
    ownProgress: true,
    content: [heading("Upload", "See what a file would change, then apply it"), page, result],
  };
}
