"use strict";
// The page is complete without this file. It adds the slider and the copy button.

function connectSlider(panel) {
  const stops = JSON.parse(panel.dataset.stops);
  const positives = Number(panel.dataset.positives), negatives = Number(panel.dataset.negatives);
  const input = panel.querySelector("input"), figure = panel.closest("figure");
  const frame = figure.querySelector(".frame"), cursor = figure.querySelector(".cursor");
  const amount = (count) => Math.max(count, 0).toLocaleString("en-US",
    count >= 100 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 });
  const percent = (share) => {
    if (Number.isNaN(share)) return "undefined";
    if (share > 0 && share < 0.001) return "<0.1%";
    return share < 1 && share > 0.999 ? ">99.9%" : `${(share * 100).toFixed(1)}%`;
  };
  const place = ([, tp, fp]) => [tp / positives, tp / (tp + fp)];

  function show() {
    const [score, tp, fp] = stops[input.value], [recall, precision] = place(stops[input.value]);
    const shown = {
      "Score": score, "Precision": percent(precision), "Recall": percent(recall),
      "Caught": amount(tp), "Wasted": amount(fp),
      "Missed": amount(positives - tp), "Left alone": amount(negatives - fp),
    };
    for (const cell of panel.querySelectorAll("dd")) cell.textContent = shown[cell.dataset.shows];
    input.setAttribute("aria-valuetext", Object.entries(shown).map((pair) => pair.join(" ")).join(", "));
    cursor.setAttribute("visibility", tp + fp ? "visible" : "hidden");
    cursor.setAttribute("cx", `${recall * 100}%`);
    cursor.setAttribute("cy", `${(1 - (precision || 0)) * 100}%`);
  }

  function follow(event) {
    const box = frame.getBoundingClientRect();
    const distances = stops.map(place).map(([x, y]) => Math.hypot(
      box.left + x * box.width - event.clientX, box.bottom - y * box.height - event.clientY));
    input.value = distances.indexOf(Math.min(...distances.filter(Number.isFinite)));
    show();
  }

  input.addEventListener("input", show);
  frame.addEventListener("pointermove", follow);
  frame.addEventListener("pointerdown", follow);
  panel.hidden = false;
  show();
}

function connectCopy(button) {
  const text = document.getElementById("summary-text"), status = document.getElementById("copied");
  const fold = text.parentElement;
  fold.hidden = true;
  button.parentElement.hidden = false;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(text.textContent);
      status.textContent = "Copied.";
    } catch {  // a notebook's frame has no clipboard
      fold.hidden = false;
      fold.open = true;
      getSelection().selectAllChildren(text);
      status.textContent = document.execCommand("copy") ? "Copied." : "Selected: copy it with the keyboard.";
    }
  });
}

// For browsers whose print styles cannot open a <details>.
addEventListener("beforeprint", () => {
  const closed = [...document.querySelectorAll("details:not([open])")];
  for (const fold of closed) fold.open = true;
  addEventListener("afterprint", () => { for (const fold of closed) fold.open = false; }, { once: true });
});

document.querySelectorAll(".slider").forEach(connectSlider);
connectCopy(document.getElementById("copy"));
