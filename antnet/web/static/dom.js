// Building the page. Text only ever becomes text nodes, so no name can be markup.

export const $ = (selector) => document.querySelector(selector);
export const $$ = (selector) => [...document.querySelectorAll(selector)];

/** An element from "tag.class.class", its properties and its children. */
export function make(kind, properties = {}, ...children) {
  const [tag, ...classes] = kind.split(".");
  const element = Object.assign(document.createElement(tag), properties);
  element.classList.add(...classes);
  return fill(element, ...children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(2).filter(Boolean));
  return element;
}

/** Like `fill`, but children that are there already stay put, and so keep the focus. */
export function arrange(parent, children) {
  const wanted = new Set(children);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}

/** Fill a select from [value, label] pairs. It is left alone if it has them, as it may be open. */
export function offer(select, choices, value) {
  const offered = JSON.stringify(choices);
  if (select.offered !== offered) {
    select.offered = offered;
    fill(select, choices.map(([value, label]) => make("option", { value }, label)));
  }
  if (select.value !== value) select.value = value;
  return select;
}

const TOAST_MILLISECONDS = 8000;
let toastTimer;

export function complain(error) {
  Object.assign($("#toast"), { textContent: error.message, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").hidden = true), TOAST_MILLISECONDS);
}

/** True, or with `suggestions` the text that was typed; null if the person cancels. */
export function ask({ title, text, verb, suggestions }) {
  const dialog = $("#question");
  const input = $("#question input");
  fill($("#question h2"), title);
  fill($("#question p"), text);
  fill($("#question .primary"), verb);
  fill($("#codes"), (suggestions ?? []).map((value) => make("option", { value })));
  Object.assign(input, { value: "", hidden: !suggestions, required: Boolean(suggestions) });
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue ? !suggestions || input.value : null);
  });
}
