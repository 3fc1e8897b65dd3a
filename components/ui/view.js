// Behaviour of every result view. Gradio patches the view's elements in place, so listeners sit on its root.
element.addEventListener("click", (event) => {
  const summary = event.target.closest("summary");
  if (summary) summary.parentElement.keptOpen = !summary.parentElement.open;

  const cite = event.target.closest(".cite");
  if (cite) trigger("click", { ...cite.dataset });

  if (event.target.closest(".close")) trigger("click", {});

  const moment = event.target.closest("[data-time]");
  const player = document.querySelector("#player video");
  if (moment && player) player.currentTime = Number(moment.dataset.time);
});

element.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && element.querySelector(".close")) trigger("click", {});
});

// A patch resets the `open` attribute, so what the reader opened or closed is restored after each.
watch("value", () => {
  for (const details of element.querySelectorAll("details")) {
    if (details.keptOpen !== undefined) details.open = details.keptOpen;
  }
  element.querySelector(".close")?.focus({ preventScroll: true });

  // On a phone the result lies below the inputs: go there once, as a run starts or is refused.
  const busy = Boolean(element.querySelector(".running, [role=alert]"));
  if (busy && !element.wasBusy && innerWidth < 1000) element.scrollIntoView({ behavior: "smooth" });
  element.wasBusy = busy;
});
