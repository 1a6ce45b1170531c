// The threshold slider. Python gives each stop's threshold and counts; the ratios of those counts are worked out here.
(() => {
  "use strict";
  const slider = document.querySelector(".slider");
  if (!slider) return;
  const all = (selector) => [...slider.querySelectorAll(selector)];
  const [menu, range, status] = ["select", "[type=range]", "[role=status]"].map((selector) => all(selector)[0]);
  const ROUNDING = 1e-9; // of sums of weights

  // As on the rest of the page: two digits near 0, and as many as it takes not to fake a 1.
  const decimals = (share) =>
    share > 0 && share < 0.00995 ? 1 - Math.floor(Math.log10(share)) : Math.max(3, Math.ceil(-Math.log10(2 * (1 - share) || 1)));
  const asShare = (share) => (Number.isNaN(share) ? "–" : share.toFixed(decimals(share)));
  const asPercent = (share) => `${(100 * share).toFixed(share % 1 ? decimals(share) - 2 : 0)}%`;
  const asCount = (count) => count.toLocaleString("en", count < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });

  function stopsOf({ thresholds, steps, totals: [positives, negatives] }) {
    const tidy = (count, total) => (count < ROUNDING * total ? 0 : count > total * (1 - ROUNDING) ? total : count);
    let [found, alarms] = [0, 0];
    return thresholds.map((threshold, index) => {
      const [tp, fp] = [tidy((found += steps[0][index]), positives), tidy((alarms += steps[1][index]), negatives)];
      const [fn, tn] = [positives - tp, negatives - fp];
      return {
        threshold,
        cells: [[tn, negatives], [fp, negatives], [fn, positives], [tp, positives]],
        precision: tp / (tp + fp),
        recall: tp / positives,
        f1: (2 * tp) / (2 * tp + fp + fn),
        fpr: fp / negatives,
      };
    });
  }

  let track, stops;

  function show(index) {
    const stop = stops[index];
    range.value = index;
    range.setAttribute("aria-valuetext", stop.threshold);
    slider.querySelector("output").textContent = stop.threshold;
    for (const value of all("[data-metric]")) {
      const key = value.dataset.metric;
      value.textContent = key in track.texts ? track.texts[key][index] : asShare(stop[key]);
    }
    all("td[style]").forEach((cell, place) => {
      const [count, total] = stop.cells[place];
      cell.querySelector("b").textContent = asCount(count);
      cell.querySelector("span").textContent = asPercent(count / total);
      cell.style.setProperty("--share", count / total);
    });
    all(".jumps button").forEach((button) => button.setAttribute("aria-pressed", Number(button.value) === index));
  }

  function forgetTargets(except) {
    status.textContent = "";
    all(".targets input").forEach((input) => input !== except && (input.value = ""));
  }

  // The best recall at a precision, or the reverse. Of equally good stops, the highest.
  function meet(input) {
    forgetTargets(input);
    const typed = parseFloat(input.value.replace(",", "."));
    if (Number.isNaN(typed)) return;
    const least = typed > 1 || input.value.includes("%") ? typed / 100 : typed;
    const gained = input.name === "precision" ? "recall" : "precision";
    const allowed = stops.filter((stop) => stop[input.name] >= least - 1e-12 && !Number.isNaN(stop[gained]));
    if (allowed.length) show(stops.indexOf(allowed.reduce((best, stop) => (stop[gained] >= best[gained] ? stop : best))));
    else status.textContent = `No threshold reaches that ${input.name}.`;
  }

  function jumpButton([title, index]) {
    const button = Object.assign(document.createElement("button"), { type: "button", value: index, textContent: title });
    button.addEventListener("click", () => (forgetTargets(), show(index)));
    return button;
  }

  function load() {
    const option = menu.selectedOptions[0];
    track = JSON.parse(option.dataset.stops);
    stops = stopsOf(track);
    range.max = stops.length - 1;
    slider.querySelector(".whose").textContent = option.textContent;
    slider.querySelector(".jumps").replaceChildren(...track.named.map(jumpButton));
    show(track.start);
    all(".targets input").filter((input) => input.value).forEach(meet);
  }

  menu.addEventListener("change", load);
  range.addEventListener("input", () => (forgetTargets(), show(range.valueAsNumber)));
  all(".targets input").forEach((input) => input.addEventListener("input", () => meet(input)));
  addEventListener("runchosen", ({ detail: run }) => {
    if (![...menu.options].some((option) => option.value === run)) return;
    menu.value = run;
    load();
  });
  // After Back a browser may refill the controls, and does so later than scripts run.
  addEventListener("pageshow", () => setTimeout(load));
  load();
})();
