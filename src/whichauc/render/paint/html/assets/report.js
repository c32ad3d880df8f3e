"use strict";
// The page is complete without this file. It adds the choice of a cut-off and the copy buttons.

const summary = document.getElementById("summary-text");

function connectChooser(panel) {
  const data = panel.dataset, fields = data.fields.split(" "), find = (what) => panel.querySelector(what);
  const stops = data.stops.split(";").map((line) => Object.fromEntries(
    line.split(" ").map((text, index) => [fields[index], text])));
  const input = find("input"), reset = find("button"), frame = find(".frame"), cursor = find(".cursor");
  const rule = find(".rule") ?? document.querySelector("h1"), asWritten = summary.textContent;
  const place = (stop) => [parseFloat(stop.recall), 100 - parseFloat(stop.precision)];

  function show() {
    const stop = stops[input.value], moved = input.value !== input.defaultValue;
    const fill = (sentence) => sentence.replace(/\$(\w+)/g, (_, name) => stop[name] ?? data.model);
    const [x, y] = place(stop), flagsAny = !Number.isNaN(y);
    rule.textContent = fill(flagsAny ? data.rule : data.nothing);
    find(".outcome").textContent = flagsAny ? fill(data.outcome) : "";
    find(".origin").hidden = moved;
    document.body.classList.toggle("chose", moved && Boolean(panel.closest("header")));
    find(".moved").hidden = reset.disabled = !moved;
    for (const cell of panel.querySelectorAll("[data-shows]")) cell.textContent = stop[cell.dataset.shows];
    const said = [rule, find(".outcome"), find(".moved")].map((each) => each.textContent).filter(Boolean);
    summary.textContent = moved ? asWritten.replace(data.said, () => said.join("\n")) : asWritten;
    input.setAttribute("aria-valuetext", `${stop.threshold}: ${stop.flagged} flagged, ${stop.caught} caught`);
    const row = Object.values(stop).map((text) => text.replaceAll(",", ""));
    find("a").href = `data:text/csv,${encodeURIComponent(`\ufeff${data.csv},${row}\n`)}`;
    cursor.setAttribute("visibility", moved && flagsAny ? "visible" : "hidden");
    cursor.setAttribute("cx", `${x}%`);
    cursor.setAttribute("cy", `${y || 0}%`);
  }

  function pick(event) {
    const box = frame.getBoundingClientRect();
    const distances = stops.map(place).map(([x, y]) => Math.hypot(
      box.left + x * box.width / 100 - event.clientX, box.top + y * box.height / 100 - event.clientY));
    input.value = distances.indexOf(Math.min(...distances.filter(Number.isFinite)));
    show();
  }

  function pickByCount() {
    if (typed.value === "") return;
    const fits = (stop) => parseFloat(stop.flagged.replaceAll(",", "")) <= typed.valueAsNumber;
    input.value = Math.max(stops.findLastIndex(fits), 0);
    show();
  }

  if (!frame) return;
  const typed = find(".typed input");
  typed.addEventListener("input", pickByCount);
  input.addEventListener("input", show);
  frame.addEventListener("click", pick);
  reset.addEventListener("click", () => {
    input.value = input.defaultValue;
    typed.value = "";
    show();
    input.focus();
  });
  find(".controls").hidden = false;
}

function connectCopy(button) {
  const status = document.getElementById("copied"), fold = summary.parentElement;
  fold.hidden = true;
  button.parentElement.hidden = false;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(summary.textContent);
      status.textContent = "Copied.";
    } catch {  // a notebook's frame has no clipboard
      fold.hidden = false;
      fold.open = true;
      getSelection().selectAllChildren(summary);
      status.textContent = document.execCommand("copy") ? "Copied." : "Selected: copy it with the keyboard.";
    }
  });
}

function connectCode(figure) {
  const button = figure.querySelector("button"), code = figure.querySelector("code");
  button.hidden = false;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
  });
}

document.querySelectorAll("figure.code").forEach(connectCode);
document.querySelectorAll(".chooser").forEach(connectChooser);
connectCopy(document.getElementById("copy"));
