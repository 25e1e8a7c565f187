// Answers and numbers in plain words.

import { make } from "./dom.js";
import { state } from "./state.js";

export const number = (count) => count.toLocaleString("en");
export const counted = (count, noun, plural = `${noun}s`) =>
  `${number(count)} ${count === 1 ? noun : plural}`;
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);
export const viewName = (view) => capitalised(view || "unknown view");
export const italic = (genus) => make("i", {}, genus);

/** Never 0% or 100%, which no model can know. */
export function percent(probability) {
  if (probability > 0.99) return ">99%";
  return probability < 0.01 ? "<1%" : `${Math.round(100 * probability)}%`;
}

export function placeInWords(place) {
  if (!place) return "Add a place";
  const degrees = (value, sides) => `${Number(Math.abs(value).toFixed(4))}° ${sides[+(value < 0)]}`;
  return `${degrees(place.latitude, "NS")}, ${degrees(place.longitude, "EW")}`;
}

const guessInWords = ({ genus, probability }) => [italic(genus), ` (${percent(probability)})`];

/** What a specimen's place did to its answer, where the candidates do not make that plain. */
export function placeEffectInWords({ place, record }) {
  const [likeliest] = record?.candidates ?? [];
  if (!place || !likeliest || !state.model.uses_places) return null;
  const [alone] = record.candidates_without_place ?? [];
  if (!alone) return "Too little is known of the ants near this place, so it was not used.";
  return alone.genus !== likeliest.genus && ["By the photos alone, the likeliest is ", ...guessInWords(alone), "."];
}

/** A heading and a sentence for a record. */
export function answerInWords({ answer, candidates: [likeliest], flags }) {
  if (!likeliest) return ["No answer", "The model could use none of these photos."];
  const guess = guessInWords(likeliest);
  const level = `${Number((100 * state.model.precision).toFixed(1))}%`;
  switch (answer.rank) {
    case "genus":
      return [
        ["The model says ", italic(answer.name)],
        `It gives this ${percent(likeliest.probability)}, and names a genus only when it expects ` +
          `to be right at least ${level} of the time.`,
      ];
    case "subfamily":
      return [
        `The model says subfamily ${answer.name}`,
        ["It is not sure of the genus. The likeliest is ", ...guess, "."],
      ];
    default:
      return [
        flags.length ? "The model gives no answer" : "The model is not sure",
        ["The likeliest of the genera that it knows is ", ...guess, "."],
      ];
  }
}

/** Where a specimen stands, in a few words. */
export function status({ decision, record }) {
  if (decision?.genus) return make("span.status.person", {}, "✓ ", italic(decision.genus));
  if (!record) return make("span.status.waiting", {}, "Identifying…");
  const { answer, flags, candidates: [likeliest] } = record;
  const guess = likeliest ? [italic(likeliest.genus), "?"] : "No answer";
  const name = { genus: italic(answer.name), subfamily: answer.name, none: guess }[answer.rank];
  const isOutOfRange = answer.rank === "genus" && flags.includes("out-of-range");
  return make(`span.status.${answer.rank}`, {}, name, isOutOfRange && " · rare here", decision && " · skipped");
}

export function aboutModel() {
  const { name, genera, views, checklist } = state.model;
  return [
    `The model ${name} knows ${counted(genera.length, "genus", "genera")}`,
    views.length ? `, from ${new Intl.ListFormat("en-GB").format(views)} photos. ` : ". ",
    checklist && `Answers keep to a checklist of ${counted(checklist.length, "genus", "genera")}. `,
    ["Photos and decisions are kept in ", make("code", {}, state.workspace), "."],
  ];
}

export function aboutLimits() {
  const { photo_pixels, request_bytes, dropped_files } = state.model.limits;
  return (
    `JPEG, PNG or TIFF. Up to ${photo_pixels / 1e6} megapixels a photo, ` +
    `${request_bytes / 1e6} MB a specimen and ${number(dropped_files)} files at a time.`
  );
}
