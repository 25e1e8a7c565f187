// The dialog in which a person gives the place of one specimen, or of many.

import { request } from "./api.js";
import { $, fill } from "./dom.js";
import { sync } from "./state.js";
import { counted, number } from "./words.js";

// "9.15, -79.85" as a map gives it, or two cells of a spreadsheet; but "9,15" is one number.
const PAIR = /^(\S+?)(?:[,;]?\s+|;|(?<=\.\d+),)(\S+)$/;

export const isSamePlace = (one, other) =>
  one?.latitude === other?.latitude && one?.longitude === other?.longitude;

/** It settles when the dialog closes, which a refusal does not make it do. */
export function editPlace(specimens) {
  const dialog = $("#place-dialog");
  const [latitude, longitude] = [$("#latitude"), $("#longitude")];
  const [refusal, replacing] = [$("#place-dialog [role=alert]"), $("#replacing input")];
  const [{ code, place }] = specimens;
  const isShared = specimens.every((each) => isSamePlace(each.place, place));
  const { placed = [], unplaced = [] } = Object.groupBy(specimens, (each) =>
    each.place ? "placed" : "unplaced",
  );

  async function save(chosen, latitude, longitude) {
    try {
      if (!chosen.length) throw new Error("Each of them has a place. Tick the box to replace those.");
      await request("PUT", "places", { specimens: chosen.map(({ id }) => id), latitude, longitude });
      await sync();
      dialog.close();
    } catch (error) {
      fill(refusal, error.message);
    }
  }

  const which = specimens.length > 1 ? `were these ${number(specimens.length)}` : `was ${code}`;
  fill($("#place-title"), `Where ${which} collected?`);
  fill($("#replacing span"), `Also for the ${counted(placed.length, "that has", "that have")} a place already`);
  fill($("#place-remove"), placed.length > 1 ? `Remove ${number(placed.length)} places` : "Remove");
  fill(refusal);
  // Specimens that differ may have their own places, which one for a whole drawer should spare.
  $("#replacing").hidden = replacing.checked = isShared;
  $("#place-remove").hidden = !place || !isShared;
  latitude.value = isShared && place ? place.latitude : "";
  longitude.value = isShared && place ? place.longitude : "";
  latitude.onpaste = longitude.onpaste = (event) => {
    const pair = PAIR.exec(event.clipboardData.getData("text").trim());
    if (!pair) return;
    event.preventDefault();
    [, latitude.value, longitude.value] = pair;
  };
  $("#place-dialog form").onsubmit = (event) => {
    event.preventDefault();
    save(replacing.checked ? specimens : unplaced, latitude.value, longitude.value);
  };
  $("#place-remove").onclick = () => save(placed, "", "");
  $("#place-cancel").onclick = () => dialog.close();
  dialog.showModal();
  latitude.select();
  return new Promise((resolve) => (dialog.onclose = () => resolve()));
}
