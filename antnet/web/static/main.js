// The frame of the page: which view shows, the progress, and keeping up with the server.

import { $, $$, fill, offer } from "./dom.js";
import { renderGrouping, setUpGrouping } from "./grouping.js";
import { renderReview, setUpReview } from "./review.js";
import { change, everything, folders, onChange, state, sync } from "./state.js";
import { setUpUploads } from "./upload.js";
import { aboutLimits, aboutModel, counted, number } from "./words.js";

const POLL_MILLISECONDS = { busy: 300, idle: 2000 };

const unanswered = () => everything().filter(({ record }) => !record).length;

function render() {
  fill($("#trouble"), state.trouble).hidden = !state.trouble;
  if (!state.model) return;
  const chosen = location.hash === "#grouping" ? "grouping" : "review";
  const view = state.specimens.size ? chosen : "welcome";
  document.body.dataset.view = view;
  for (const main of $$("main")) main.hidden = main.id !== view;
  for (const tab of $$("nav a")) tab.ariaCurrent = tab.hash === `#${view}` ? "page" : null;
  for (const text of $$(".about")) fill(text, aboutModel());
  for (const text of $$(".limits")) fill(text, aboutLimits());
  document.body.classList.toggle("has-geo", state.model.uses_places);
  $("#synthetic").hidden = !state.model.is_synthetic;
  renderProgress();
  renderFilters();
  if (view === "review") renderReview();
  if (view === "grouping") renderGrouping();
}

function renderProgress() {
  const { uploading, specimens } = state;
  const reviewed = everything().filter(({ decision }) => decision?.genus).length;
  Object.assign($("#tally-bar"), { max: specimens.size || 1, value: reviewed });
  fill($("#tally"), `${number(reviewed)} of ${number(specimens.size)} reviewed`);
  const waiting = state.trouble ? 0 : unanswered();
  const doing = [
    uploading && `Adding specimens: ${number(uploading.done)} of ${number(uploading.total)}.`,
    waiting > 1 && ` Identifying: ${counted(waiting, "specimen")} to go.`,
  ];
  fill($("#activity"), doing).hidden = !doing.some(Boolean);
}

function renderFilters() {
  const choices = folders();
  if (!choices.some(([folder]) => folder === state.folder)) state.folder = "";
  for (const select of $$(".folders")) {
    offer(select, [["", "All folders"], ...choices], state.folder).hidden = choices.length < 2;
  }
  for (const input of $$(".search")) if (input.value !== state.search) input.value = state.search;
}

function setUpFrame() {
  for (const select of $$(".folders")) {
    select.onchange = () => {
      select.blur();
      change({ folder: select.value, selected: null });
    };
  }
  for (const input of $$(".search")) {
    input.oninput = () => change({ search: input.value, selected: null });
    input.onkeydown = ({ key }) => key === "Enter" && input.blur();
  }
  for (const menu of $$(".menu")) menu.onclick = () => menu.hidePopover();
  $("#help-button").onclick = () => $("#help").showModal();
  $("#zoom").onclick = () => $("#zoom").close();
  $("#toast").onclick = () => ($("#toast").hidden = true);
  addEventListener("hashchange", render);
}

async function keepUp() {
  for (let quiet = Infinity; ; quiet += POLL_MILLISECONDS.busy) {
    const isBusy = !state.trouble && (state.uploading || unanswered());
    if (quiet >= POLL_MILLISECONDS[isBusy ? "busy" : "idle"] && !document.hidden) {
      await sync();
      quiet = 0;
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MILLISECONDS.busy));
  }
}

onChange(render);
setUpFrame();
setUpUploads();
setUpReview();
setUpGrouping();
keepUp();
