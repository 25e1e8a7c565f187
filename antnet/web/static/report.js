// The notice that says what became of the files that were added.

import { $, fill, make } from "./dom.js";
import { number } from "./words.js";

const MOST_LISTED = 200;

export function report(...parts) {
  const dismiss = make("button.quiet", { ariaLabel: "Dismiss", onclick: hideReport }, "✕");
  fill($("#report"), make("div", {}, ...parts), dismiss).hidden = false;
}

export function hideReport() {
  $("#report").hidden = true;
}

/** Lines that unfold from their summary; nothing, if there are none. */
export function folded(summary, lines, open = false) {
  const listed = lines.slice(0, MOST_LISTED);
  if (lines.length > MOST_LISTED) listed.push(`and ${number(lines.length - MOST_LISTED)} more`);
  const list = make("ul", {}, listed.map((line) => make("li", {}, line)));
  return lines.length > 0 && make("details", { open }, make("summary", {}, summary), list);
}
