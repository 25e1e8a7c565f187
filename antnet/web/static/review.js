// The review: the queue, the specimen in hand, and the keys.

import { picture, thumbnail } from "./api.js";
import { chooseCandidate, correct, givePlace, made, skip, step, undo } from "./decisions.js";
import { $, arrange, fill, make, offer } from "./dom.js";
import { showGroupingOf } from "./grouping.js";
import { hideHeat, specimenParts, toggleHeat } from "./specimen.js";
import { change, current, everything, matching, queue, stageOf, state } from "./state.js";
import { counted, italic, number, percent, status } from "./words.js";

const STAGES = { open: "To review", skipped: "Skipped", reviewed: "Reviewed", all: "All" };
const ROWS_AROUND = 100; // the rows that are drawn on each side of the specimen in hand
const KEYS = {
  a: () => chooseCandidate(0),
  ...Object.fromEntries([1, 2, 3, 4, 5].map((key) => [key, () => chooseCandidate(key - 1)])),
  c: correct,
  s: skip,
  u: undo,
  p: givePlace,
  h: toggleHeat,
  g: () => current() && showGroupingOf(current()),
};
const STEPS = { arrowright: 1, arrowdown: 1, j: 1, arrowleft: -1, arrowup: -1, k: -1 };

const rows = new WeakMap();
let shown;

export function setUpReview() {
  $("#accept").onclick = KEYS.a;
  $("#correct").onclick = correct;
  $("#skip").onclick = skip;
  $("#undo").onclick = undo;
  $("#stage").onchange = ({ target }) => {
    target.blur(); // so that the keys go on to the specimens
    change({ stage: target.value, selected: null });
  };
  addEventListener("keydown", (event) => {
    const isTaken = event.target.closest("input, select") || $("dialog[open]");
    if ($("#review").hidden || isTaken || event.ctrlKey || event.metaKey || event.altKey) return;
    const key = event.key.toLowerCase();
    if (!(key in STEPS || key in KEYS)) return;
    event.preventDefault();
    if (key in STEPS) step(STEPS[key]);
    else if (!event.repeat) KEYS[key](); // a key that is held down must not accept a whole drawer
  });
}

export function renderReview() {
  const waiting = queue();
  if (!current()) state.selected = waiting[0]?.id ?? null;
  const specimen = current();
  const place = waiting.indexOf(specimen);
  renderStages();
  renderQueue(waiting, place);
  renderActions(specimen);
  if (specimen && specimen === shown) return;

  hideHeat();
  fill($("#specimen"), specimen ? specimenParts(specimen) : nothingLeft());
  if (specimen?.id !== shown?.id) {
    $("#queue [aria-current=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
    $("#specimen").scrollTop = 0;
    const upcoming = waiting[place + 1]?.photos ?? [];
    for (const photo of upcoming) new Image().src = picture(photo); // into the browser's cache
  }
  shown = specimen;
}

function renderStages() {
  const all = matching();
  const by = { ...Object.groupBy(all, stageOf), all };
  const label = ([stage, name]) => [stage, `${name} (${number(by[stage]?.length ?? 0)})`];
  offer($("#stage"), Object.entries(STAGES).map(label), state.stage);
}

function renderQueue(waiting, place) {
  const first = Math.max(0, place - ROWS_AROUND);
  const end = Math.min(waiting.length, place + ROWS_AROUND);
  const drawn = waiting.slice(first, end).map((specimen) => {
    if (!rows.has(specimen)) rows.set(specimen, row(specimen));
    rows.get(specimen).firstChild.ariaCurrent = specimen.id === state.selected;
    return rows.get(specimen);
  });
  const jump = (to, words) =>
    make("li", {}, make("button.soft", { onclick: () => change({ selected: to.id }) }, words));
  if (first > 0) drawn.unshift(jump(waiting[first - 1], `${number(first)} earlier`));
  if (end < waiting.length) drawn.push(jump(waiting[end], `${number(waiting.length - end)} more`));
  arrange($("#queue"), drawn);
}

function row(specimen) {
  const { id, code, photos, record, decision } = specimen;
  const showsGuess = !decision?.genus && record?.answer.rank !== "subfamily";
  const likeliest = showsGuess && record?.candidates[0];
  const photo = photos.find(({ view }) => view === "profile") ?? photos[0];
  const button = make(
    "button",
    { onclick: () => change({ selected: id }) },
    make("img", { loading: "lazy", src: thumbnail(photo), alt: "" }),
    make("b", { title: code }, code),
    status(specimen),
    likeliest && make("small", {}, percent(likeliest.probability)),
  );
  return make("li", {}, button);
}

function renderActions(specimen) {
  const likeliest = specimen?.record?.candidates[0];
  const last = made.at(-1)?.after;
  fill($("#accept span"), "Accept", likeliest && [" ", italic(likeliest.genus)]);
  $("#accept").disabled = !likeliest;
  $("#correct").disabled = $("#skip").disabled = !specimen?.record;
  $("#undo").disabled = !last;
  const outcome = last?.decision ? (last.decision.genus ?? "skipped") : "taken back";
  fill($("#last"), last && `${last.code}: ${outcome}`);
}

function nothingLeft() {
  const { open = [], skipped = [], reviewed = [] } = Object.groupBy(everything(), stageOf);
  const showing = (stage, words) =>
    make("button", { onclick: () => change({ stage, folder: "", search: "" }) }, words);
  if (open.length || state.search || state.stage !== "open") {
    return make("div.finished", {}, make("h2", {}, "Nothing here"), showing("all", "Show all"));
  }
  const folder = /^[\w./-]+$/.test(state.workspace) ? state.workspace : `"${state.workspace}"`;
  return make(
    "div.finished",
    {},
    make("h2", {}, "Nothing left to review"),
    make(
      "p",
      {},
      `You have named ${counted(reviewed.length, "specimen")}`,
      skipped.length ? `, and skipped ${number(skipped.length)}.` : ".",
    ),
    make(
      "div.row",
      {},
      make("a.button.primary", { href: "api/results.csv", download: "" }, "Download the results"),
      skipped.length > 0 && showing("skipped", "Go through the skipped"),
    ),
    reviewed.length > 0 && [
      make("p.soft", {}, "To fit a model to your earlier photos and to these:"),
      make("code", {}, `antnet fit OLD_PHOTOS ${folder} --out NEW_MODEL`),
    ],
  );
}
