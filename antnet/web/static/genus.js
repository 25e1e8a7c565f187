// The dialog in which a person names a genus: one that is known, or a new one.

import { $, fill, make } from "./dom.js";
import { everything, state } from "./state.js";
import { capitalised, italic } from "./words.js";

const MOST_SUGGESTED = 7;

function suggestions(typed, specimen) {
  const likeliest = specimen.record.candidates.map(({ genus }) => genus);
  const decided = everything().flatMap(({ decision }) => decision?.genus ?? []);
  const wanted = typed.trim().toLowerCase();
  const place = (genus) => (genus.toLowerCase() === wanted ? -0.5 : genus.toLowerCase().indexOf(wanted));
  const found = [...new Set([...likeliest, ...state.model.genera, ...decided])]
    .filter((genus) => place(genus) !== -1)
    .sort((one, other) => place(one) - place(other));
  const isNew = wanted && found[0]?.toLowerCase() !== wanted;
  // "Myrmica" is a genus of its own, and no slip for Paramyrmica; "phei" is one for Pheidole.
  const starting = found.filter((genus) => place(genus) <= 0).slice(0, MOST_SUGGESTED - 1);
  const within = found.filter((genus) => place(genus) > 0);
  return [...starting, ...(isNew ? [capitalised(wanted)] : []), ...within].slice(0, MOST_SUGGESTED);
}

/** The genus, or null if the person cancels. */
export function chooseGenus(specimen) {
  const dialog = $("#genus-dialog");
  const input = $("#genus");
  let offered = [];
  let active = 0;

  function render() {
    offered = suggestions(input.value, specimen);
    const options = offered.map((genus, place) =>
      make(
        "li",
        {
          id: `genus-${place}`,
          role: "option",
          ariaSelected: place === active,
          onclick: () => dialog.close(genus),
        },
        italic(genus),
        !state.model.genera.includes(genus) && make("small", {}, "new to the model"),
      ),
    );
    fill($("#genera"), options);
    input.setAttribute("aria-activedescendant", `genus-${active}`);
  }

  input.oninput = () => {
    active = 0;
    render();
  };
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) active = (active + step + offered.length) % offered.length;
    else if (event.key === "Enter") dialog.close(offered[active]);
    else return;
    event.preventDefault();
    render();
  };
  fill($("#genus-title"), `Which genus is ${specimen.code}?`);
  input.value = dialog.returnValue = "";
  render();
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue || null)));
}
