// One specimen under review: its photos, the answer, the candidates and the references.

import { picture, request } from "./api.js";
import { chooseCandidate, givePlace, takeBack } from "./decisions.js";
import { $, $$, complain, make } from "./dom.js";
import { showGroupingOf } from "./grouping.js";
import { current, inUsualOrder, state } from "./state.js";
import { answerInWords, capitalised, italic, percent, placeEffectInWords, placeInWords, viewName } from "./words.js";

let heat = null; // while the maps are on: an AbortController

export function specimenParts(specimen) {
  const { code, place, record } = specimen;
  const isScored = record?.candidates.length > 0;
  return [
    make(
      "header",
      {},
      make("h2", {}, code),
      make("p.soft", { id: "heat-key", hidden: true }),
      make("button.needs-geo", { id: "place", onclick: givePlace }, placeInWords(place), make("kbd", {}, "P")),
      isScored &&
        make(
          "button",
          { id: "heat", ariaPressed: false, onclick: toggleHeat },
          "Heat map",
          make("kbd", {}, "H"),
        ),
      make("button", { onclick: () => showGroupingOf(specimen) }, "Regroup", make("kbd", {}, "G")),
    ),
    specimen.decision && decisionPanel(specimen),
    answerPanel(specimen),
    make(
      "div.exhibits",
      {},
      make("div.photos", {}, inUsualOrder(specimen).map((at) => figure(specimen, at))),
      isScored && make("div.evidence", {}, candidates(record), references(record)),
    ),
  ];
}

function decisionPanel(specimen) {
  const { kind, genus, at } = specimen.decision;
  const when = new Date(at).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
  const words = { accepted: "accepted ", corrected: "corrected this to ", skipped: "skipped this" };
  return make(
    `div.decision.${genus ? "person" : "waiting"}`,
    {},
    make("p", {}, make("b", {}, "You ", words[kind], genus && italic(genus)), ` on ${when}.`),
    make("button", { onclick: () => takeBack(specimen) }, "Take back"),
  );
}

function answerPanel(specimen) {
  const { record } = specimen;
  const placeEffect = placeEffectInWords(specimen);
  const [heading, sentence] = record
    ? answerInWords(record)
    : ["Identifying…", "The answer will appear here."];
  const flags = (record?.flags ?? []).map((flag) => capitalised(state.model.flags[flag]));
  return make(
    `div.answer.${record?.answer.rank ?? "waiting"}`,
    {},
    make("h3", {}, heading),
    make("p", {}, sentence, placeEffect && [" ", placeEffect]),
    flags.map((words) => make("p.flag", {}, `${words}.`)),
  );
}

function figure({ photos, record }, at) {
  const photo = photos[at];
  const { candidate, error } = record?.photos[at] ?? {};
  const byPhotos = record?.candidates_without_place ?? record?.candidates;
  const isOdd = candidate && candidate.genus !== byPhotos[0].genus;
  const isKnownView = !photo.view || state.model.views.includes(photo.view);
  const image = make("img", { src: picture(photo), alt: viewName(photo.view) });
  const frame = make("button.frame", { title: photo.name, onclick: () => zoom(image) }, image);
  if (candidate) frame.dataset.photo = photo.id;
  return make(
    "figure",
    {},
    frame,
    make(
      "figcaption",
      {},
      make("b", {}, viewName(photo.view)),
      candidate &&
        make(
          isOdd ? "span.odd" : "span",
          { title: "The likeliest genus, by this photo alone" },
          italic(candidate.genus),
          ` ${percent(candidate.probability)}`,
        ),
      error && make("span.soft", {}, isKnownView ? capitalised(error) : "Not used by this model"),
    ),
  );
}

function zoom({ src }) {
  $("#zoom img").src = src;
  $("#zoom").showModal();
}

function candidates(record) {
  if (!record.candidates_without_place) return candidateList("Candidates", record, "candidates");
  return [
    candidateList("Candidates at this place", record, "candidates"),
    candidateList("By the photos alone", record, "candidates_without_place"),
  ];
}

function candidateList(title, record, list) {
  const rows = record[list].map(({ genus, probability }, at) =>
    make(
      "button.candidate",
      { title: `Decide on ${genus}`, onclick: () => chooseCandidate(at, list) },
      list === "candidates" && make("kbd", {}, `${at + 1}`),
      italic(genus),
      make("progress", { value: probability, ariaHidden: true }),
      make("span", {}, percent(probability)),
    ),
  );
  return make("section", {}, make("h3", {}, title), rows);
}

function references({ nearest, model }) {
  const figures = nearest.map(({ specimen, genus, view, photo }) =>
    make(
      "figure",
      {},
      make("img", {
        src: `api/references/${photo}?${new URLSearchParams({ model })}`,
        alt: `${genus}, ${view ?? "unknown view"}`,
      }),
      make("figcaption", { title: `${genus}, ${specimen}` }, italic(genus), make("small", {}, specimen)),
    ),
  );
  return (
    figures.length > 0 &&
    make(
      "section",
      {},
      make("h3", {}, "Nearest reference photos"),
      make("div.references", {}, figures),
    )
  );
}

export async function toggleHeat() {
  if (!$("#heat")) return;
  if (heat) return hideHeat();
  const { signal } = (heat = new AbortController());
  const [{ genus }] = current().record.candidates;
  const frames = $$(".frame[data-photo]");
  $("#heat").ariaPressed = true;
  $("#heat-key").replaceChildren("Bright parts speak for ", italic(genus), ".");
  $("#heat-key").hidden = false;
  for (const frame of frames) frame.ariaBusy = true;
  try {
    for (const frame of frames) {
      const path = `photos/${frame.dataset.photo}/heat?${new URLSearchParams({ genus })}`;
      const map = await request("GET", path, undefined, signal);
      frame.append(make("img.heat", { src: URL.createObjectURL(map), alt: "Heat map" }));
      frame.ariaBusy = false;
    }
  } catch (error) {
    if (signal.aborted) return;
    hideHeat();
    complain(error);
  }
}

export function hideHeat() {
  if (!heat) return;
  heat.abort();
  heat = null;
  for (const map of $$("img.heat")) {
    URL.revokeObjectURL(map.src);
    map.remove();
  }
  for (const frame of $$(".frame")) frame.ariaBusy = false;
  $("#heat").ariaPressed = false;
  $("#heat-key").hidden = true;
}
