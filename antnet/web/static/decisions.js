// Accepting, correcting, skipping and undoing. They take turns, so quick keys lose nothing.

import { request } from "./api.js";
import { complain } from "./dom.js";
import { chooseGenus } from "./genus.js";
import { editPlace } from "./place.js";
import { change, current, queue, state, sync } from "./state.js";

/** This window's decisions, the latest last: the specimen after each, and its decision before. */
export const made = [];

let turns = Promise.resolve();
let isAsking = false;

function inTurn(action) {
  if (isAsking) return; // what is typed for a dialog, before it is up, decides nothing
  turns = turns.then(action).catch((error) => {
    complain(error);
    return sync();
  });
}

function save({ id, edition }, decision) {
  const path = `specimens/${id}/decision`;
  if (!decision) return request("DELETE", `${path}?edition=${edition}`);
  return request("PUT", path, { edition, genus: decision.genus });
}

async function decide(specimen, genus) {
  const waiting = queue();
  const place = waiting.findIndex(({ id }) => id === specimen.id);
  const next = waiting[place + 1] ?? waiting.find(({ id }) => id !== specimen.id);
  made.push({ after: await save(specimen, { genus }), before: specimen.decision });
  await sync();
  change({ selected: next?.id ?? null });
}

/** `list` is the record's field that holds the candidate. */
export const chooseCandidate = (at, list = "candidates") =>
  inTurn(() => {
    const candidate = current()?.record?.[list]?.[at];
    return candidate && decide(current(), candidate.genus);
  });

export const skip = () =>
  inTurn(() => {
    // Passing over a reviewed specimen must not wipe out its genus.
    if (current()?.decision?.genus) return move(1);
    return current()?.record && decide(current(), null);
  });

/** Show a dialog about the specimen in hand, and pass on what it gives. */
function inDialog(open, then) {
  inTurn(async () => {
    const specimen = current();
    const outcome = await (specimen && open(specimen));
    isAsking = false;
    return outcome && then?.(specimen, outcome);
  });
  isAsking = true;
}

export const correct = () => inDialog((specimen) => specimen.record && chooseGenus(specimen), decide);
export const givePlace = () => inDialog((specimen) => state.model.uses_places && editPlace([specimen]));

export const undo = () =>
  inTurn(async () => {
    if (!made.length) return;
    const { after, before } = made.at(-1);
    const now = state.specimens.get(after.id);
    if (!now || now.decision?.genus !== after.decision?.genus) {
      made.pop();
      change();
      throw new Error(`${after.code} has been changed since, so that cannot be undone.`);
    }
    await save(now, before);
    made.pop();
    await sync();
    change({ selected: now.id });
  });

export const takeBack = (specimen) =>
  inTurn(async () => {
    made.push({ after: await save(specimen, null), before: specimen.decision });
    await sync();
  });

export const step = (places) => inTurn(() => move(places));

function move(places) {
  const waiting = queue();
  const next = waiting[waiting.findIndex(({ id }) => id === state.selected) + places];
  if (next) change({ selected: next.id });
}
