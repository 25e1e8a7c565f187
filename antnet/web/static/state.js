// The page's copy of the workspace, and what the person has chosen to look at.

import { request } from "./api.js";

const RANKS = ["none", "subfamily", "genus"];
const LOOSE = "/"; // which no folder is named

export const state = {
  model: null,
  workspace: "",
  specimens: new Map(),
  trouble: null,
  uploading: null, // {done, total}
  stage: "open",
  folder: "",
  search: "",
  selected: null,
};

const listeners = [];
export const onChange = (listener) => listeners.push(listener);

export function change(changes = {}) {
  Object.assign(state, changes);
  for (const listener of listeners) listener();
}

let cursor = "";
let syncing = Promise.resolve();

/** Fetch what has changed. Fetches take turns, so an older reply never replaces a newer one. */
export const sync = () => (syncing = syncing.then(fetchChanges));

async function fetchChanges() {
  try {
    const news = await request("GET", `specimens?since=${cursor}`);
    if (news.is_whole) {
      state.model = await request("GET", "model"); // a restart may have changed it
      state.specimens.clear();
    }
    for (const specimen of news.specimens) state.specimens.set(specimen.id, specimen);
    for (const id of news.removed) state.specimens.delete(id);
    if (news.cursor === cursor && news.trouble === state.trouble) return;
    cursor = news.cursor;
    change({ workspace: news.folder, trouble: news.trouble });
  } catch (error) {
    change({ trouble: error.message });
  }
}

export const everything = () => [...state.specimens.values()];
export const current = () => state.specimens.get(state.selected);

export function stageOf({ decision }) {
  if (!decision) return "open";
  return decision.genus ? "reviewed" : "skipped";
}

function folderOf({ photos: [{ name }] }) {
  return name.includes("/") ? name.split("/")[0] : LOOSE;
}

export function folders() {
  const names = [...new Set(everything().map(folderOf))];
  return names.map((name) => [name, name === LOOSE ? "Loose photos" : name]);
}

/** Those that the folder and the search let through. */
export function matching() {
  const wanted = state.search.trim().toLowerCase();
  return everything().filter((specimen) => {
    const { code, decision, record } = specimen;
    const names = [code, decision?.genus ?? record?.candidates[0]?.genus, record?.answer.name];
    const isFound = names.some((name) => name?.toLowerCase().includes(wanted));
    return isFound && (!state.folder || folderOf(specimen) === state.folder);
  });
}

/** Least certain first: no answer, then a subfamily, then a genus; in each, the flagged first. */
export function queue() {
  const certainty = ({ record }) => {
    if (!record) return 4 * RANKS.length;
    const { answer, flags, candidates: [likeliest] } = record;
    return 4 * RANKS.indexOf(answer.rank) + (likeliest ? 2 * !flags.length + likeliest.probability : 0);
  };
  return matching()
    .filter((specimen) => state.stage === "all" || stageOf(specimen) === state.stage)
    .sort((one, other) => certainty(one) - certainty(other));
}

/** The positions of a specimen's photos, by view. Views that the model lacks come last. */
export function inUsualOrder({ photos }) {
  const views = [...state.model.all_views, ...photos.map(({ view }) => view)];
  const rank = (at) => views.indexOf(photos[at].view);
  return [...photos.keys()].sort((one, other) => rank(one) - rank(other));
}
