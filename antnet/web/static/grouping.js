// Correcting which photos make a specimen, and which view each one shows.

import { request, thumbnail } from "./api.js";
import { $, arrange, ask, complain, fill, make, offer } from "./dom.js";
import { editPlace, isSamePlace } from "./place.js";
import { hideReport } from "./report.js";
import { change, everything, inUsualOrder, matching, state, sync } from "./state.js";
import { counted, number, placeInWords, status, viewName } from "./words.js";

const CARDS_AT_A_TIME = 60;
const PHOTO_TYPE = "application/x-antnet-photo";

let cards = new Map();
let most = CARDS_AT_A_TIME;
let sought = null;

export function showGroupingOf({ id }) {
  sought = id;
  location.hash = "grouping";
}

export function setUpGrouping() {
  $("#more").onclick = () => {
    most += CARDS_AT_A_TIME;
    change();
  };
  $("#clear").onclick = () => remove(unreviewed());
  $("#place-all").onclick = () => editPlace(matching());
  $("#start").onclick = () => {
    hideReport();
    change({ stage: "open", selected: null });
  };
}

const unreviewed = () => matching().filter(({ decision }) => !decision?.genus);

export function renderGrouping() {
  // By code, as a photo that is split off then lands beside its old specimen.
  const byCode = new Intl.Collator("en", { numeric: true });
  const specimens = matching().sort((one, other) => byCode.compare(one.code, other.code));
  const at = specimens.findIndex(({ id }) => id === sought);
  most = Math.max(most, at + 1);
  const focus = document.activeElement.id;
  // A card outlives a new answer, which may arrive while someone types in it.
  cards = new Map(
    specimens.slice(0, most).map((specimen) => {
      const key = `${specimen.id} ${specimen.edition}`;
      const element = cards.get(key) ?? card(specimen);
      fill(element.querySelector(".verdict"), status(specimen));
      return [key, element];
    }),
  );
  arrange($("#cards"), [...cards.values()]);
  if (focus) document.getElementById(focus)?.focus({ preventScroll: true });
  if (at >= 0) $("#cards").children[at].querySelector("input").focus();
  sought = null;

  const [hidden, removable] = [specimens.length - cards.size, unreviewed().length];
  fill($("#more"), `Show more (${number(hidden)})`).hidden = !hidden;
  fill($("#place-all"), `One place for all ${number(specimens.length)}`).hidden = specimens.length < 2;
  fill($("#clear"), `Remove the ${number(removable)} not reviewed`).hidden = !removable;
}

function card(specimen) {
  const { id, code, photos, place, decision } = specimen;
  const lock = decision?.genus && { disabled: true, title: "Take back the decision first" };
  const element = make(
    "section.card",
    { ariaLabel: code },
    make(
      "header",
      {},
      make("input", {
        id: `code-${id}`,
        value: code,
        ariaLabel: "Specimen code",
        spellcheck: false,
        onchange: ({ target }) => rename(specimen, target.value),
      }),
      make("a.verdict", { href: "#review", onclick: () => change({ selected: id }) }),
      make(
        "button.quiet",
        { ariaLabel: "Remove the specimen", onclick: () => remove([specimen]), ...lock },
        "✕",
      ),
    ),
    make(
      "button.quiet.place.needs-geo",
      { id: `place-${id}`, onclick: () => editPlace([specimen]) },
      placeInWords(place),
    ),
    make("div.tiles", {}, inUsualOrder(specimen).map((at) => tile(specimen, photos[at], lock))),
  );
  element.ondragover = (event) => {
    if (lock || !event.dataTransfer.types.includes(PHOTO_TYPE)) return;
    event.preventDefault();
    element.classList.add("target");
  };
  element.ondragleave = () => element.classList.remove("target");
  element.ondrop = ({ dataTransfer }) => {
    const photo = dataTransfer.getData(PHOTO_TYPE);
    element.classList.remove("target");
    if (photo) edit("PATCH", `photos/${photo}`, { specimen: code });
  };
  return element;
}

function tile(specimen, photo, lock) {
  const views = [...new Set([...state.model.all_views, photo.view, ""])];
  const select = make("select", {
    id: `view-${photo.id}`,
    ariaLabel: `View of ${photo.name}`,
    onchange: ({ target }) => edit("PATCH", `photos/${photo.id}`, { view: target.value }),
  });
  const ondragstart = ({ dataTransfer }) => dataTransfer.setData(PHOTO_TYPE, photo.id);
  return make(
    "figure",
    {},
    make(
      "div.grip",
      { draggable: !lock, ondragstart },
      make("img", { loading: "lazy", src: thumbnail(photo), alt: photo.name, draggable: false }),
    ),
    make("figcaption", { title: photo.name }, make("bdi", {}, photo.name.split("/").at(-1))),
    offer(select, views.map((view) => [view, view ? viewName(view) : "Unknown"]), photo.view),
    make(
      "div",
      {},
      make("button.quiet", { onclick: () => move(specimen, photo), ...lock }, "Move"),
      make("button.quiet", { onclick: () => removePhoto(photo), ...lock }, "Remove"),
    ),
  );
}

async function edit(method, path, body) {
  await request(method, path, body).catch((error) => {
    complain(error);
    revert();
  });
  await sync();
}

/** Draw the cards anew, so that no field shows what was not saved. */
function revert() {
  cards.clear();
  change();
}

async function rename({ id, code: old, place }, written) {
  const code = written.normalize().trim().replace(/\s+/g, " ");
  const joined = everything().find((other) => other.code === code && other.id !== id);
  const losesPlace = place && joined?.place && !isSamePlace(place, joined.place);
  const question = {
    title: `Join ${old} to ${code}?`,
    text: [
      "Their photos will be those of one specimen.",
      losesPlace && ` Their places differ, and it will have ${placeInWords(joined.place)}.`,
    ],
    verb: "Join",
  };
  if (!code || code === old || (joined && !(await ask(question)))) return revert();
  sought = id;
  await edit("PATCH", `specimens/${id}`, { code });
}

async function move({ id }, photo) {
  const specimen = await ask({
    title: `Move ${photo.name}`,
    text: "Give the code of its specimen. A new code makes a new specimen.",
    verb: "Move",
    suggestions: everything().flatMap((other) => (other.id === id ? [] : other.code)),
  });
  if (specimen) await edit("PATCH", `photos/${photo.id}`, { specimen });
}

const agreesToRemove = (what) =>
  ask({
    title: `Remove ${what}?`,
    text: "Only the workspace's copies are deleted. Your own files stay as they are.",
    verb: "Remove",
  });

async function removePhoto({ id, name }) {
  if (await agreesToRemove(name)) await edit("DELETE", `photos/${id}`);
}

async function remove(specimens) {
  const what = specimens.length > 1 ? counted(specimens.length, "specimen") : specimens[0].code;
  if (!(await agreesToRemove(what))) return;
  for (const { id } of specimens) await request("DELETE", `specimens/${id}`).catch(complain);
  await sync();
}
