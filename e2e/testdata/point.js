// Points at what each chart has drawn, and lists where the read-out is of something else. The places come from the
// drawing alone: a mark is known by the style of its entry in the legend.
(() => {
  const faults = [];
  let pointed = 0;
  const box = (element) => element.getBoundingClientRect();

  // figureOf reads the number that a text begins with, and a time such as "1h 50m" in seconds.
  const figureOf = (text) => {
    const secondsIn = { s: 1, m: 60, h: 3600, d: 86400 };
    const [, large, largeUnit, small, smallUnit] = text.match(/^(\d+)([dhm]) (\d\d)([hms])/) ?? [];
    return large ? large * secondsIn[largeUnit] + small * secondsIn[smallUnit] : parseFloat(text.replaceAll(",", ""));
  };

  // shapesOf returns the boxes and dots of a path on the screen. A line has none.
  const shapesOf = (path) => {
    const onScreen = (x, y) => new DOMPoint(x, y).matrixTransform(path.getScreenCTM());
    const outline = path.getAttribute("d");
    if (outline.includes("A")) {
      const { left, right } = box(path);
      return [{ places: [(left + right) / 2] }];
    }
    if (path.style.fill === "none" || path.style.fillOpacity) return [];
    return outline.split("Z").filter(Boolean).map((corners) => {
      const [left, bottom, , , right, top] = corners.match(/-?[\d.]+(e-?\d+)?/g).map(Number);
      const [from, to] = [onScreen(left, bottom), onScreen(right, top)];
      // A thin bar is widened to the right, so that it shows.
      const shares = right - left > 2.6 ? [0.5] : [0.5, 0.3, 0.2, 0.1, 0.05, 0.01];
      return { places: shares.map((share) => from.x + share * (to.x - from.x)), height: from.y - to.y };
    });
  };

  const inspect = (figure) => {
    const fault = (what) => faults.push(`${figure.id} ${what}`);
    const area = figure.querySelector(".plot");
    const output = figure.querySelector("output");
    const svg = [...figure.querySelectorAll("svg")].find((one) => box(one).width);
    const readAt = (clientX) => {
      area.dispatchEvent(new PointerEvent("pointermove", { clientX }));
      pointed++;
      return output.textContent;
    };

    // The paper of the chart comes first, then the legend, and then each panel on its own paper.
    const legend = [];
    const panels = [];
    for (const path of [...svg.querySelectorAll("path")].slice(1)) {
      const style = path.getAttribute("style");
      if (style === "fill:#FFFFFF") panels.push([]);
      else if (panels.length) panels.at(-1).push(path);
      else legend.push({ style, label: path.nextElementSibling.textContent.split("…")[0] });
    }

    const inspectMark = (path) => {
      const labels = legend.filter(({ style }) => style === path.getAttribute("style")).map(({ label }) => label);
      const bars = [];
      for (const { places, height } of shapesOf(path)) {
        // A mark without a label may have the colour of one that has.
        const readOuts = places.map(readAt);
        const isOf = (text) => labels.some((label) => text.includes(`: ${label}`) || text.includes(`; ${label}`));
        const isBare = (text) => /: [\d,.]+\S*( \d\d[smh])?$/m.test(text.slice(text.indexOf("\n")));
        const isRead = (text) => (labels.length ? isOf(text) || isBare(text) : text.includes("\n"));
        if (!readOuts.some(isRead)) fault(`reads ${JSON.stringify(readOuts[0])} on a mark of ${labels}`);
        if (labels.length !== 1 || places.length > 1 || !(height > 0)) continue;
        const values = readOuts[0].split(new RegExp(`[:;] ${RegExp.escape(labels[0])} (?=\\d)`)).slice(1);
        if (values.length) bars.push({ height, values: values.map(figureOf) });
      }
      // Bars are as tall as their figures. Panels share labels, so one of the figures at a place is the bar's.
      const tallest = bars.reduce((a, b) => (b.height > a.height ? b : a), bars[0]);
      const fitsScale = (most) => {
        const scale = tallest.height / most;
        const fits = (bar) => bar.values.some((value) => Math.abs(value * scale - bar.height) < 1 + scale / 100);
        return bars.every(fits);
      };
      if (tallest && !tallest.values.some(fitsScale)) fault(`reads figures that are not the heights of ${labels}`);
    };
    panels.flat().forEach(inspectMark);

    // The cursor stands at the stop, and the read-out is on the page, beside it.
    const axis = box(panels[0].find((path) => box(path).width > box(svg).width / 3 && box(path).height < 2));
    const stops = JSON.parse(figure.dataset.stops);
    for (const stop of [stops[0], stops[Math.floor(stops.length / 2)], stops.at(-1)]) {
      const x = axis.left + stop.at * axis.width;
      readAt(x);
      const { left, right, width } = box(output);
      if (Math.abs(box(figure.querySelector("i")).left - x) > 1) fault("has its cursor elsewhere");
      if (!width || left < 0 || right > document.documentElement.clientWidth) fault("has its read-out off the page");
      if (output.scrollWidth > output.clientWidth + 1) fault("has its read-out clipped");
    }
    area.dispatchEvent(new PointerEvent("pointerleave"));
    if (box(output).width) fault("keeps its read-out when the pointer leaves");
  };

  document.querySelectorAll("figure[data-stops]").forEach(inspect);
  if (!pointed) faults.push("there was nothing to point at");
  return [...new Set(faults)].slice(0, 10);
})();
