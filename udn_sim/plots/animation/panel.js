// The legend, the counts, the followed UE's story and the strip over the slider. Names only ever become text nodes.

function add(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

function addLegendRow(text, draw, countName) {
  const row = add(byId("legend"), "tr");
  draw(blank(add(add(row, "td"), "canvas"), 34, 22), [17, 11]);
  add(row, "td", text);
  const count = add(row, "td");
  if (countName) count.id = `count-${countName}`;
}

function buildLegend() {
  data.tiers.slice(0, SITE_SHAPES.length).forEach((name, tier) => {
    const isRest = tier === SITE_SHAPES.length - 1 && data.tiers.length > SITE_SHAPES.length;
    addLegendRow(`site, ${isRest ? "other tiers" : name}`, (pen, at) => drawSite(pen, at, tier, 1));
  });
  addLegendRow("UE", (pen, at) => drawUe(pen, at, true, 1.2));
  addLegendRow("UE without a link", (pen, at) => drawUe(pen, at, false, 1.2));
  for (const style of data.styles) {
    const draw = (pen, at) => {
      drawLine(pen, style, [0, 11], [34, 11], 1);
      drawGlyph(pen, style, at, 1);
    };
    addLegendRow(style.label, draw, style.glyph && style.name);
  }
  if (styleNamed.examining) addLegendRow("lists proposed", () => {}, "rounds");
  addLegendRow("success per attempt", () => {}, "rate");
}

function showCounts(now_ms) {
  const counts = { success: 0, failure: 0, link_failure: 0 };
  for (const mark of outcomes) counts[mark.style.name] += mark.start_ms <= now_ms;
  if (styleNamed.examining) counts.rounds = rounds.filter((round) => round.start_ms >= 0 && round.start_ms <= now_ms).length;
  for (const [name, count] of Object.entries(counts)) byId(`count-${name}`).textContent = count.toLocaleString("en");
  const attempts = counts.success + counts.failure;
  byId("count-rate").textContent = attempts ? `${((100 * counts.success) / attempts).toFixed(1)}%` : "–";
}

function eventInWords(mark) {
  if (mark.cell < 0) return mark.style.label;
  return `to cell ${cellName(mark.cell)}: ${data.notes[mark.note] || "succeeded"}`;
}

function listEvents(ue, jumpTo) {
  const events = outcomes.filter((mark) => mark.ue === ue);
  byId("events-title").textContent = events.length ? "Click an event to see what led to it." : "No handover or link failure.";
  byId("events").replaceChildren();
  for (const mark of events) {
    const button = add(byId("events"), "button", `${timeInWords(mark.start_ms)}, ${eventInWords(mark)}`);
    button.style.borderColor = mark.style.colour;
    button.start_ms = mark.start_ms;
    button.onclick = () => jumpTo(mark.start_ms);
  }
}

// Each cell of the list looks like the UE's topmost mark on it.
function showList(ue, now_ms) {
  const round = latestRound(ue, now_ms);
  byId("list").hidden = byId("list-title").hidden = !styleNamed.examining;
  byId("list").replaceChildren();
  byId("list-title").textContent = "No recent list.";
  if (!round) return;
  const tense = now_ms < round.end_ms ? "Scanning the list" : "Its last list,";
  byId("list-title").textContent = `${tense} of ${timeInWords(round.start_ms)}${round.cells.length ? ":" : ": empty"}`;
  const since = marks.filter((mark) => mark.ue === ue && mark.start_ms >= round.start_ms && mark.start_ms <= now_ms);
  for (const cell of round.cells) {
    const chip = add(byId("list"), "li", cellName(cell));
    const mark = since.findLast((mark) => mark.cell === cell && mark.style.name !== "link");
    if (!mark) continue;
    chip.className = mark.style.name;
    chip.title = mark.style.label;
    chip.style.borderColor = mark.style.colour;
  }
}

function showFollowed(ue, now_ms, current) {
  byId("hint").hidden = ue !== NOBODY;
  byId("followed").hidden = ue === NOBODY;
  if (ue === NOBODY) return;
  const link = current.find((mark) => mark.ue === ue && mark.style.name === "link");
  const state = link ? `is served by cell ${cellName(link.cell)}` : "has no link";
  byId("serving").textContent = `UE ${data.ues[ue]} ${placeAt(ue, now_ms) ? state : "is not present"}.`;
  showList(ue, now_ms);
  for (const button of byId("events").children) button.classList.toggle("ahead", button.start_ms > now_ms);
}

// Successes upwards, and failures of both kinds downwards.
function drawStrip(followed) {
  const canvas = byId("strip");
  const pen = blank(canvas);
  const bars = Array.from({ length: Math.ceil(canvas.clientWidth / 6) || 1 }, () => ({ success: 0, failure: 0, link_failure: 0 }));
  for (const mark of outcomes.filter((mark) => followed === NOBODY || mark.ue === followed)) {
    bars[Math.min(Math.floor((bars.length * mark.start_ms) / data.length_ms), bars.length - 1)][mark.style.name]++;
  }
  const up = Math.max(1, ...bars.map((bar) => bar.success));
  const down = Math.max(1, ...bars.map((bar) => bar.failure + bar.link_failure));
  const [each_px, pitch_px] = [canvas.clientHeight / (up + down), canvas.clientWidth / bars.length];
  bars.forEach((bar, place) => {
    let top_px = (up - bar.success) * each_px;
    for (const [name, count] of Object.entries(bar)) {
      pen.fillStyle = styleNamed[name].colour;
      pen.fillRect(place * pitch_px, top_px, pitch_px - 1.5, count * each_px);
      top_px += count * each_px;
    }
  });
  trace(pen, [[0, up * each_px], [canvas.clientWidth, up * each_px]]);
  paint(pen, null, INK, 0.6);
}
