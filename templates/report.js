// Every number here was computed in Python; this only chooses which to show.
// MLflow's preview is a sandboxed frame, so: no storage, no history, and no plain #links.
(() => {
  "use strict";
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];
  const hidden = new Set();

  function linkSections() {
    for (const link of all('a[href^="#"]')) {
      link.addEventListener("click", (event) => {
        event.preventDefault();
        const target = document.getElementById(link.getAttribute("href").slice(1));
        if (!target) return;
        target.tabIndex = -1;
        target.style.outline = "none";
        target.focus({ preventScroll: true });
        target.scrollIntoView();
      });
    }
  }

  function makeSortable(table) {
    const body = table.tBodies[0];
    const headings = all("thead th", table);
    headings.forEach((heading, column) => {
      const button = document.createElement("button");
      button.type = "button";
      button.append(...heading.childNodes);
      heading.append(button);
      button.addEventListener("click", () => {
        const sign = heading.getAttribute("aria-sort") === "descending" ? -1 : 1;
        headings.forEach((other) => other.removeAttribute("aria-sort"));
        heading.setAttribute("aria-sort", sign > 0 ? "descending" : "ascending");
        const compare = (first, second) => {
          const [a, b] = [first, second].map((row) => row.cells[column]);
          if (column === 0) return sign * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
          const [hasA, hasB] = [a, b].map((cell) => "order" in cell.dataset);
          return hasA && hasB ? sign * (b.dataset.order - a.dataset.order) : hasB - hasA;
        };
        body.prepend(...all("tr:not(.aside)", body).sort(compare));
      });
    });
  }

  function toggleRun(run) {
    if (!hidden.delete(run)) hidden.add(run);
    all(`.run-${run}`).forEach((element) => element.classList.toggle("off", hidden.has(run)));
    all(`[data-run="${run}"]`).forEach((button) => button.setAttribute("aria-pressed", !hidden.has(run)));
  }

  function makeReadable(figure) {
    const { box, axes, lines } = JSON.parse(figure.dataset.readings);
    const svg = figure.querySelector(".chart");
    const place = (value, axis) => {
      const [, low, high, isLog] = axes[axis];
      const along = isLog ? Math.log(Math.max(value, low) / low) / Math.log(high / low) : (value - low) / (high - low);
      return box[axis] + along * (box[axis + 2] - box[axis]);
    };
    const points = lines.reverse().flatMap(([run, name, xs, ys, thresholds]) =>
      xs.map((x, index) => ({
        run,
        x: place(x, 0),
        y: place(ys[index], 1),
        text: `${name}: ${axes[0][0]} ${x}, ${axes[1][0].toLowerCase()} ${ys[index]}` +
          (thresholds.length ? `, threshold ${thresholds[index]}` : ""),
      })),
    );
    const visible = () => points.filter((point) => !hidden.has(point.run));
    const reading = Object.assign(document.createElement("p"), { className: "reading off", role: "status" });
    const cursor = document.createElementNS(svg.namespaceURI, "circle");
    cursor.setAttribute("class", "cursor off");
    cursor.setAttribute("r", 5);
    svg.append(cursor);
    figure.append(reading);

    let shown;
    const show = (point) => {
      shown = point;
      [reading, cursor].forEach((element) => element.classList.toggle("off", !point));
      if (!point) return;
      reading.textContent = point.text;
      cursor.setAttribute("cx", point.x);
      cursor.setAttribute("cy", point.y);
    };
    const showNearest = (event) => {
      const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse());
      const distance = (point) => Math.hypot(point.x - at.x, point.y - at.y);
      show(visible().reduce((best, point) => (best && distance(best) <= distance(point) ? best : point), undefined));
    };
    svg.addEventListener("pointermove", showNearest);
    svg.addEventListener("pointerdown", showNearest);
    figure.addEventListener("mouseleave", () => show());
    figure.addEventListener("blur", () => show());
    figure.addEventListener("keydown", (event) => {
      const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      const candidates = visible();
      show(candidates.at((candidates.indexOf(shown) + step) % candidates.length));
    });
  }

  function makeSliding(slider) {
    const tracks = all(".track", slider);
    all(".controls", slider).forEach((control) => (control.hidden = false));
    slider.querySelector("select").addEventListener("change", (event) => {
      tracks.forEach((track, index) => (track.hidden = index !== event.target.selectedIndex));
    });
    for (const track of tracks) {
      const stops = JSON.parse(track.dataset.stops);
      const input = track.querySelector("input");
      const update = () => {
        const [threshold, squares, values] = stops[input.value];
        track.querySelector("output").textContent = threshold;
        input.setAttribute("aria-valuetext", threshold);
        all("dd", track).forEach((cell, index) => (cell.textContent = values[index]));
        all("td[style]", track).forEach((cell, index) => {
          const [count, shareText, share] = squares[index];
          cell.querySelector("b").textContent = count;
          cell.querySelector("span").textContent = shareText;
          cell.style.setProperty("--share", share);
        });
      };
      input.addEventListener("input", update);
      update();
    }
  }

  function unfoldForPrint() {
    addEventListener("beforeprint", () => {
      const folded = all("details:not([open])");
      folded.forEach((details) => (details.open = true));
      addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
    });
  }

  linkSections();
  unfoldForPrint();
  all("table.sortable").forEach(makeSortable);
  all("[data-run]").forEach((button) => button.addEventListener("click", () => toggleRun(Number(button.dataset.run))));
  all("[data-readings]").forEach(makeReadable);
  all(".slider").forEach(makeSliding);
})();
