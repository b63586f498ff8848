// Routes between the pages, and keeps the strip of live work up to date.
//
// A page is a function from {name, params, signal} to {title, content}. One that sets live is drawn again when a run
// ends, and one that sets refresh after that many milliseconds.
import { get, pause } from "./api.js";
import { h, put } from "./dom.js";
import * as format from "./format.js";
import { groups } from "./pages/groups.js";
import { overview } from "./pages/overview.js";
import { row } from "./pages/row.js";
import { run } from "./pages/run.js";
import { runs } from "./pages/runs.js";
import { signIn, useToken } from "./pages/signin.js";
import { sql } from "./pages/sql.js";
import { table } from "./pages/table.js";
import { upload } from "./pages/upload.js";
import { windows } from "./pages/windows.js";
import { empty, notice } from "./parts.js";
import { progress } from "./reports.js";

const routes = [
  [/^\/?$/, overview, "overview"],
  [/^\/tables\/([^/]+)$/, table, "overview"],
  [/^\/tables\/([^/]+)\/groups$/, groups, "overview"],
  [/^\/tables\/([^/]+)\/row$/, row, "overview"],
  [/^\/tables\/([^/]+)\/windows$/, windows, "overview"],
  [/^\/runs$/, runs, "runs"],
  [/^\/runs\/(\d+)$/, run, "runs"],
  [/^\/upload$/, upload, "upload"],
  [/^\/sql$/, sql, "sql"],
];

const [main, activity, state] = ["page", "activity", "state"].map((id) => document.getElementById(id));
let leaving = new AbortController();
let shown = {};

function failure(error) {
  const title = error.status === 404 ? "Not found" : "That did not work";
  const actions = h(".row", h("button", { onclick: draw }, "Try again"), h("a.button", { href: "#/" }, "Overview"));
  return { title, live: true, content: h(".card", empty(title, h("p", { role: "alert" }, error.message), actions)) };
}

async function draw() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [, path, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  const [pattern, page, section] = routes.find(([pattern]) => pattern.test(path)) ?? [];
  main.ariaBusy = "true";
  let next;
  try {
    if (!page) throw Object.assign(new Error("The console has no such page."), { status: 404 });
    next = await page({
      name: decodeURIComponent(path.match(pattern)[1] ?? ""),
      params: new URLSearchParams(query),
      signal,
    });
  } catch (error) {
    next = error.status === 401 ? signIn(draw) : failure(error);
  }
  if (signal.aborted) return;
  const focused = document.activeElement.id;
  const { scrollLeft, scrollTop } = main.querySelector(".scroll") ?? {};
  put(main, next.content).ariaBusy = "false";
  document.title = `${next.title} · loader`;
  for (const a of document.querySelectorAll("nav a")) a.ariaCurrent = a.dataset.section === section ? "page" : null;
  // Within a page, the focus stays on the control that was used.
  if (path === shown.path) {
    (document.getElementById(focused) ?? main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
    main.querySelector(".scroll")?.scrollTo(scrollLeft, next.refresh ? scrollTop : 0);
  } else if (shown.path !== undefined) {
    scrollTo(0, 0);
    (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
  }
  shown = { ...next, path };
  // A menu that is in use would close.
  const again = () => {
    if (signal.aborted) return;
    if (document.hidden || document.activeElement.matches("select")) setTimeout(again, next.refresh);
    else draw();
  };
  if (next.refresh) setTimeout(again, next.refresh);
}

const bars = new Map();

function showActivity({ submissions, watches, streams }) {
  const first = shown.ownProgress ? [] : submissions.slice(0, 3);
  for (const id of bars.keys()) if (!first.some((submission) => submission.id === id)) bars.delete(id);
  for (const submission of first) {
    if (!bars.has(submission.id)) bars.set(submission.id, progress());
    bars.get(submission.id).show(submission);
  }
  const notes = watches
    .filter((w) => w.error)
    .map((w) =>
      notice("rejected", `Job ${w.job} has ${format.plural(w.waiting, "file")} waiting, and keeps trying: ${w.error}`),
    );
  const failing = streams
    .filter((s) => s.error)
    .map((s) => notice("rejected", `Job ${s.job} cannot follow its topic, and keeps trying: ${s.error}`));
  const children = [...bars.values(), ...notes, ...failing];
  const changed =
    children.length !== activity.children.length || children.some((child, i) => child !== activity.children[i]);
  if (changed) put(activity, children);
}

async function poll() {
  let ended, down;
  while (true) {
    let status;
    try {
      status = document.hidden ? null : await get("status");
      down = false;
    } catch (error) {
      down = error.status !== 401;
      showActivity({ submissions: [], watches: [], streams: [] });
    }
    const text = down ? "Offline" : (status?.database_title ?? state.textContent);
    if (text !== state.textContent) put(state, text).classList.toggle("down", down);
    if (status) {
      showActivity(status);
      if (ended !== undefined && ended !== status.ended && shown.live) draw();
      ended = status.ended;
    }
    await pause(status?.submissions.length ? 400 : 1500);
  }
}

async function navigate() {
  const token = location.hash.match(/^#token=(.+)/)?.[1];
  if (token) {
    history.replaceState(null, "", "#/"); // so that it stays out of bookmarks
    await useToken(decodeURIComponent(token)).catch(() => {}); // the sign-in page will ask
  }
  await draw();
}

document.getElementById("skip").addEventListener("click", () => main.focus());
addEventListener("hashchange", navigate);
addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.select();
  }
});
navigate().then(poll);
