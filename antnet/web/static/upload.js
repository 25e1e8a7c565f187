// Dropped or chosen files to specimens in the workspace, and a report of what became of them.

import { request } from "./api.js";
import { $$, complain, make } from "./dom.js";
import { isSamePlace } from "./place.js";
import { folded, hideReport, report } from "./report.js";
import { change, state, sync } from "./state.js";
import { counted, number } from "./words.js";

const UPLOADS_AT_ONCE = 3;
const PHOTO_TABLE = /^([^/]+\/)?photos\.csv$/i; // in a dropped folder, or beside dropped photos
const TABLE = /^[^/]+\.(csv|tsv|tab|txt)$/i;

let uploads = Promise.resolve();

/** `files` is a list of [name, file], or a promise of one. One drop waits for another. */
function add(files) {
  uploads = uploads
    .then(async () => upload(await files))
    .catch(complain)
    .finally(() => change({ uploading: null }));
}

async function upload(named) {
  const most = state.model.limits.dropped_files;
  if (!named.length) throw new Error("There are no files in that.");
  if (named.length > most) {
    throw new Error(`That is more than ${number(most)} files; add fewer at a time.`);
  }
  if (named.length === 1 && TABLE.test(named[0][0])) return addPlaces(...named[0]);
  const files = withDistinctNames(named);
  const tables = {};
  for (const [name, file] of files) {
    if (PHOTO_TABLE.test(name)) tables[name] = await readText(name, file);
  }
  const grouping = await request("POST", "groups", { names: [...files.keys()], tables });
  const { left_out: leftOut, kept_apart: apart } = grouping;
  const outcome = { ids: [], known: 0, leftOut, apart, elsewhere: [] };
  const progress = { done: 0, total: grouping.groups.length };
  change({ uploading: progress });
  // Several specimens have their grouping checked first. One goes straight to its answer.
  if (progress.total > 1) show("grouping", null);

  const groups = grouping.groups.values();
  const sender = async () => {
    for (const group of groups) {
      await send(group, files, outcome);
      progress.done += 1;
    }
  };
  await Promise.all(Array.from({ length: UPLOADS_AT_ONCE }, sender));
  await sync();
  reportAdded(outcome);
  if (progress.total === 1 && outcome.ids.length) show("review", outcome.ids[0]);
}

async function addPlaces(name, file) {
  if (!state.model.uses_places) {
    throw new Error("A table alone gives places, which need antnet serve --geo. Add photos instead.");
  }
  const { placed, unplaced } = await request("POST", "places", { name, text: await readText(name, file) });
  await sync();
  report(
    make("b", {}, `${name} places ${counted(placed, "specimen")}.`),
    folded(`${counted(unplaced.length, "specimen has", "specimens have")} no place`, unplaced),
  );
}

/** A phone gives every photo the same name. */
function withDistinctNames(named) {
  const files = new Map();
  for (const [name, file] of named) {
    let distinct = name;
    for (let copy = 2; files.has(distinct); copy++) distinct = `${copy}/${name}`;
    files.set(distinct, file);
  }
  return files;
}

async function readText(name, file) {
  const content = await file.arrayBuffer();
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(content);
  } catch {
    throw new Error(`${name} is not UTF-8 text; save it as CSV UTF-8.`);
  }
}

async function send(group, files, outcome) {
  const form = new FormData();
  const photos = group.photos.map(({ name }) => files.get(name));
  const most = state.model.limits.request_bytes;
  form.append("group", JSON.stringify(group));
  for (const file of photos) form.append("photos", file, "photo");
  try {
    if (photos.reduce((bytes, file) => bytes + file.size, 0) > most) {
      throw new Error(`its specimen's photos are more than ${most / 1e6} MB`);
    }
    const { specimen, new_photos, left_out } = await request("POST", "specimens", form);
    outcome.leftOut.push(...left_out);
    if (!specimen) return;
    outcome.ids.push(specimen.id);
    if (group.place && !isSamePlace(group.place, specimen.place)) outcome.elsewhere.push(specimen.code);
    if (!new_photos) outcome.known += 1;
    else if (specimen.code.startsWith(`${group.specimen} (`)) outcome.apart.push(specimen.code);
  } catch (error) {
    outcome.leftOut.push(...group.photos.map(({ name }) => ({ name, reason: error.message })));
  }
}

function reportAdded({ ids, known, leftOut, apart, elsewhere }) {
  if (!known && !leftOut.length && !apart.length && !elsewhere.length) return hideReport();
  report(
    make("b", {}, `Added ${counted(ids.length - known, "specimen")}.`),
    known > 0 && ` ${counted(known, "was", "were")} here already.`,
    folded(
      `${counted(leftOut.length, "file was", "files were")} left out`,
      leftOut.map(({ name, reason }) => `${name}: ${reason}`),
      !ids.length,
    ),
    folded(
      `Kept apart, though their codes match others: ${counted(apart.length, "specimen")}. ` +
        "To join two, give them one code under Grouping.",
      apart,
    ),
    folded(
      `Left at their places, though the table gives others: ${counted(elsewhere.length, "specimen")}. ` +
        "To take the table's, add it alone.",
      elsewhere,
    ),
  );
}

function show(view, selected) {
  location.hash = view;
  change({ stage: "open", folder: "", search: "", selected });
}

/** What is dragged out of a mail, say, is on no disk, and so has no entry. */
function filesIn(item) {
  const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
  return entry ? walk(entry) : [[file.name, file]];
}

async function walk(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [[entry.fullPath.slice(1), file]];
  }
  const reader = entry.createReader();
  const found = [];
  for (;;) {
    // A reader gives a hundred entries at a time, and then none.
    const entries = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!entries.length) return found.flat();
    found.push(...(await Promise.all(entries.map(walk))));
  }
}

const inOrder = (named) => named.sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));

export function setUpUploads() {
  for (const button of $$("[data-pick]")) {
    button.onclick = () => document.getElementById(button.dataset.pick).click();
  }
  for (const input of $$("input[type=file]")) {
    input.onchange = () => {
      add(inOrder([...input.files].map((file) => [file.webkitRelativePath || file.name, file])));
      input.value = "";
    };
  }
  const hasFiles = (event) => event.dataTransfer.types.includes("Files");
  // Without dragenter, a drop is lost when a redraw puts a new element under the pointer.
  for (const kind of ["dragenter", "dragover"]) {
    addEventListener(kind, (event) => {
      if (!hasFiles(event)) return;
      event.preventDefault();
      document.body.classList.add("dropping");
    });
  }
  addEventListener("dragleave", (event) => {
    if (!event.relatedTarget) document.body.classList.remove("dropping");
  });
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    document.body.classList.remove("dropping");
    const items = [...event.dataTransfer.items].filter(({ kind }) => kind === "file");
    add(Promise.all(items.map(filesIn)).then((found) => inOrder(found.flat())));
  });
  // The page's own pictures would count as dropped files.
  addEventListener("dragstart", (event) => event.target.tagName === "IMG" && event.preventDefault());
  addEventListener("beforeunload", (event) => state.uploading && event.preventDefault());
}
