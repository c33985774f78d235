// Lists what is wrong with a page as it is laid out.
(() => {
  const faults = [];
  const root = document.documentElement;
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const box = (element) => element.getBoundingClientRect();
  const isDark = matchMedia("screen and (prefers-color-scheme: dark)").matches;

  // Luminance and contrast are as WCAG 2 defines them.
  const luminance = (colour) => {
    const linear = (part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = colour.match(/[\d.]+/g).map((part) => linear(part / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  };
  const paperOf = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour === "rgba(0, 0, 0, 0)" ? paperOf(element.parentElement) : colour;
  };
  const contrast = (colour, element) => {
    const both = [colour, paperOf(element)].map((one) => luminance(one) + 0.05);
    return Math.max(...both) / Math.min(...both);
  };
  const leastForText = 4.5;
  const leastForMarks = 3;

  // A line of text is taller than its letters, so lines may come this near.
  const overlap = (a, b) => {
    const leading = 0.2 * Math.min(a.height, a.width, b.height, b.width);
    const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
    const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
    return across > 0.5 && down > leading;
  };
  const overlapping = (pieces) => {
    const sorted = pieces.toSorted((a, b) => a.box.top - b.box.top);
    const pairs = [];
    sorted.forEach((a, i) => {
      for (let j = i + 1; j < sorted.length && sorted[j].box.top < a.box.bottom; j++) {
        if (overlap(a.box, sorted[j].box)) pairs.push(`"${a.text}" and "${sorted[j].text}"`);
      }
    });
    return pairs;
  };

  const inspectPage = () => {
    if (root.scrollWidth > root.clientWidth) faults.push("it is wider than the window");
    if (box(document.querySelector(".answer")).bottom > innerHeight) faults.push("the answer is below the fold");
    if (document.scripts.length !== 1 || document.images.length) faults.push("a name has become markup");
    if (document.body.innerText.includes("`")) faults.push("it shows a backtick");
    for (const element of all("body, .warning, .advice")) {
      const paper = luminance(paperOf(element));
      if (isDark ? paper > 0.05 : paper < 0.8) faults.push(`${element.tagName} has paper of the wrong colour`);
    }
    for (const cell of all("td, th, dd")) {
      if (cell.scrollWidth > cell.clientWidth + 1) faults.push(`a cell is clipped: ${cell.innerText}`);
    }
  };

  const inspectProse = () => {
    const lines = [];
    const range = new Range();
    const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      const text = walker.currentNode.data.trim();
      const element = walker.currentNode.parentElement;
      if (!text || element.closest("svg") || !element.checkVisibility()) continue;
      if (contrast(getComputedStyle(element).color, element) < leastForText) faults.push(`"${text}" is too faint`);
      range.selectNode(walker.currentNode);
      const boxes = [...range.getClientRects()];
      if (/^F\d+$/.test(text) && boxes.length > 1) faults.push(`the name ${text} is broken`);
      lines.push(...boxes.map((line) => ({ text, box: line })));
    }
    for (const line of lines) {
      if (line.box.left < 0 || line.box.right > root.clientWidth) faults.push(`"${line.text}" is off the page`);
    }
    faults.push(...overlapping(lines).map((pair) => `${pair} overlap`));
  };

  const inspectChart = (figure) => {
    const fault = (what) => faults.push(`${figure.id} ${what}`);
    const shown = all("svg", figure).filter((svg) => box(svg).width);
    if (shown.length !== 1) return fault(`is shown ${shown.length} times`);
    if (figure.querySelector("figcaption").innerText.length < 20) fault("has no caption");
    const frame = box(shown[0]);
    const isInside = ({ left, right, top, bottom }) =>
      left >= frame.left - 1 && right <= frame.right + 1 && top >= frame.top - 1 && bottom <= frame.bottom + 1;
    if (frame.left < 0 || frame.right > root.clientWidth) fault("is off the page");

    const labels = all("text", shown[0]).filter((label) => label.textContent.trim());
    for (const label of labels) {
      const pixels = (parseFloat(label.style.fontSize) * frame.width) / shown[0].viewBox.baseVal.width;
      if (!isInside(box(label))) fault(`cuts off ${label.textContent}`);
      if (pixels < 9.5) fault(`has text of ${pixels} pixels`);
      if (contrast(getComputedStyle(label).fill, figure) < leastForText) fault(`has faint ${label.textContent}`);
      // Only a name from the user's files may be shortened, and a table has it whole.
      const [start, rest] = label.textContent.split("…");
      const isName = /=1\+1|script|img|onerror|שלום/.test(start) || cells.some((cell) => cell.startsWith(start));
      if (rest !== undefined && !isName) fault(`shortens ${label.textContent}`);
    }
    const pieces = labels.map((label) => ({ text: label.textContent, box: box(label) }));
    overlapping(pieces).forEach((pair) => fault(`has ${pair} overlap`));

    for (const path of all("path", shown[0])) {
      const { fill, fillOpacity, stroke } = getComputedStyle(path);
      const isGrid = path.getAttribute("style")?.includes("#E6E6E6");
      const colour = fill === "none" ? stroke : fill;
      if (!isInside(box(path))) fault("has a mark outside its frame");
      if (!isDark || isGrid || colour === "none" || fillOpacity < 1) continue;
      if (contrast(colour, figure) < leastForMarks) fault(`has a mark in ${colour}, which is too faint`);
      if (fill === "rgb(255, 255, 255)") fault("has white paper");
    }
  };

  all("details").forEach((details) => (details.open = true));
  const cells = all("td").map((cell) => cell.textContent);
  inspectPage();
  inspectProse();
  if (!all("figure").length) faults.push("it has no chart");
  all("figure").forEach(inspectChart);
  return [...new Set(faults)].slice(0, 10);
})();
