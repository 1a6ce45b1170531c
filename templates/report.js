// Every number here was computed in Python; this only chooses which to show.
// MLflow's preview is a sandboxed frame, so: no storage, no history, and no plain #links.
(() => {
  "use strict";
  const COLOURS = 10; // as many as figures.css has
  const FEW = 3; // rows found by a search, which then show all that they hold
  const all = (selector, root = document) => [...root.querySelectorAll(selector)];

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
      const button = Object.assign(document.createElement("button"), { type: "button" });
      const title = heading.querySelector(".name > span") ?? document.createElement("span");
      if (!title.isConnected && heading.firstChild) {
        title.append(heading.firstChild);
        heading.prepend(title);
      }
      title.className = "sorter";
      button.append(...heading.childNodes);
      heading.append(button);
      button.addEventListener("click", () => {
        const sign = heading.getAttribute("aria-sort") === "descending" ? -1 : 1;
        headings.forEach((other) => other.removeAttribute("aria-sort"));
        heading.setAttribute("aria-sort", sign > 0 ? "descending" : "ascending");
        const compare = (first, second) => {
          const [a, b] = [first, second].map((row) => row.cells[column]);
          const [hasA, hasB] = [a, b].map((cell) => "order" in cell.dataset);
          if (hasA !== hasB) return hasB - hasA;
          if (hasA) return sign * (b.dataset.order - a.dataset.order);
          return sign * a.textContent.localeCompare(b.textContent, undefined, { numeric: true });
        };
        body.prepend(...all("tr:not(.aside, .last)", body).sort(compare));
      });
    });
  }

  function makeSearchable(search) {
    const rows = all("tbody tr", search.nextElementSibling);
    const plain = (text) => text.toLowerCase().replace(/[\s_-]+/g, " ").trim();
    const input = search.querySelector("input");
    input.addEventListener("input", () => {
      const words = plain(input.value).split(" ");
      const isFound = (row) => words.every((word) => plain(row.cells[0].textContent).includes(word));
      rows.forEach((row) => row.classList.toggle("unfound", !isFound(row)));
      const found = rows.filter(isFound);
      all("details", search.nextElementSibling).forEach((more) => (more.open = found.length <= FEW && isFound(more.closest("tr"))));
      search.querySelector("span").textContent = input.value && `${found.length} of ${rows.length}`;
    });
  }

  // The runs are there to be compared, so a row unfolds as a whole.
  function unfoldRowsTogether() {
    addEventListener("click", ({ target }) => {
      const more = target.closest("td summary")?.parentElement;
      if (more) all("details", more.closest("tr")).forEach((other) => other !== more && (other.open = !more.open));
    });
  }

  // A legend hides a run in its own plots, and only on screen.
  function makeToggling(button) {
    button.addEventListener("click", () => {
      const wasShown = button.getAttribute("aria-pressed") === "true";
      button.setAttribute("aria-pressed", !wasShown);
      all(`g[data-run="${button.value}"]`, button.closest(".plots")).forEach((layer) => layer.classList.toggle("off", wasShown));
    });
  }

  function makeChoosing(chooser) {
    const boxes = all("input", chooser);
    const swatchOf = (box) => box.parentElement.querySelector(".swatch");
    const featured = boxes.filter((box) => box.defaultChecked); // the first screen uses their colours, so those stay
    const paint = (box) => {
      const taken = boxes.filter((other) => other !== box).map((other) => swatchOf(other).dataset.colour);
      const uses = Array.from({ length: COLOURS }, (_, colour) => taken.filter((each) => each === `${colour}`).length);
      for (const element of all(`[data-run="${box.value}"]`)) {
        if (box.checked) element.dataset.colour = uses.indexOf(Math.min(...uses));
        else delete element.dataset.colour;
      }
    };
    chooser.addEventListener("change", ({ target: box }) => {
      if (!featured.includes(box)) paint(box);
      all(`[data-of="${box.value}"]`).forEach((element) => element.toggleAttribute("hidden", !box.checked));
      chooser.querySelector("summary span").textContent = boxes.filter((each) => each.checked).length;
      if (box.checked) dispatchEvent(new CustomEvent("runchosen", { detail: box.value }));
    });
    addEventListener("click", ({ target }) => chooser.contains(target) || (chooser.open = false));
    chooser.addEventListener("keydown", ({ key }) => key === "Escape" && (chooser.open = false));
  }

  function pointsOf(layer, figure) {
    const [xs, ys, thresholds] = JSON.parse(layer.dataset.readings);
    const places = all(".line", layer).flatMap((line) => line.getAttribute("d").match(/-?[\d.]+/g));
    const name = figure.closest(".plots").querySelector(`.legend [value="${layer.dataset.run}"]`)?.textContent;
    return ys.map((y, index) => {
      const values = [[figure.dataset.x, xs[index]], [figure.dataset.y, y], ["threshold", thresholds[index]]];
      const texts = values.filter(([, value]) => value !== undefined).map((pair) => pair.join(" "));
      return { x: places[2 * index], y: places[2 * index + 1], text: (name ? `${name}: ` : "") + texts.join(", ") };
    });
  }

  function makeReadable(figure) {
    const svg = figure.querySelector(".chart");
    const known = new Map();
    const visible = () =>
      all("[data-readings]:not([hidden], .off)", svg).reverse().flatMap((layer) => {
        if (!known.has(layer)) known.set(layer, pointsOf(layer, figure));
        return known.get(layer);
      });
    const reading = Object.assign(document.createElement("p"), { className: "reading", role: "status", hidden: true });
    const cursor = document.createElementNS(svg.namespaceURI, "circle");
    Object.entries({ class: "cursor", r: 5, hidden: "" }).forEach(([name, value]) => cursor.setAttribute(name, value));
    svg.append(cursor);
    figure.append(reading);
    figure.tabIndex = 0;

    let shown;
    const show = (point) => {
      shown = point;
      [reading, cursor].forEach((element) => element.toggleAttribute("hidden", !point));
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

  // For browsers that cannot unfold by CSS.
  function unfoldForPrint() {
    addEventListener("beforeprint", () => {
      const folded = all(".folded:not([open])");
      folded.forEach((details) => (details.open = true));
      addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
    });
  }

  linkSections();
  unfoldForPrint();
  unfoldRowsTogether();
  all(".controls").forEach((control) => (control.hidden = false));
  all("table.sortable").forEach(makeSortable);
  all(".search").forEach(makeSearchable);
  all(".legend button").forEach(makeToggling);
  all(".chooser").forEach(makeChoosing);
  all(".plots figure").filter((figure) => figure.querySelector("[data-readings]")).forEach(makeReadable);
})();
