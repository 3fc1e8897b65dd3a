// The player follows the run on show. Where the browser cannot play its file, or there is none, it shows key frames.
const tab = element.closest("#video-tab");
const [stage, video, still] = [".stage", "video", "img"].map((part) => element.querySelector(part));
let run, source;

function showStill(time) {
  const frames = [...document.querySelectorAll("img[data-time]")].sort((a, b) => a.dataset.time - b.dataset.time);
  const frame = frames.findLast((image) => image.dataset.time <= time) ?? frames[0];
  if (frame) still.src = frame.src;
  still.hidden = !frame;
}

function follow() {
  const shown = tab.querySelector(".shown")?.dataset ?? {};
  if (shown.run !== run) {
    run = shown.run;
    still.hidden = true;
    trigger("select");
  }
  if (shown.source !== source) {
    source = shown.source;
    if (source) video.src = source;
    else video.removeAttribute("src");
    if (!video.srcObject) video.load();
  }
  const plays = Boolean(video.srcObject || (source && !video.error));
  if (plays === video.hidden) still.hidden = true;
  video.hidden = !plays;
  if (!plays && still.hidden) showStill(0);
  stage.hidden = video.hidden && still.hidden;
}

new MutationObserver(follow).observe(tab, { childList: true, subtree: true, attributeFilter: ["data-run", "data-source"] });
for (const change of ["error", "loadstart", "emptied"]) video.addEventListener(change, follow);
still.addEventListener("click", () => (still.hidden = !video.hidden));

document.addEventListener("click", ({ target }) => {
  const moment = target.closest("[data-time]");
  if (moment && (video.hidden || video.srcObject)) showStill(Number(moment.dataset.time));
  if (moment) stage.scrollIntoView({ block: "nearest", behavior: "smooth" });
  if (target.matches(".browse")) trigger("click", { ...target.dataset });
});
