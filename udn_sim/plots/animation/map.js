// Drawing the map.

const [INK, BUILDING, WALL, STREET] = ["#222222", "#f3f1ec", "#ddd8cc", "#e6e6e6"];
const FADE_MS = 400;
const SITE_SHAPES = [[3, 0], [4, 0.5], [4, 0], [3, 0.5], [5, 0], [6, 0]]; // Corners and turn, by tier.
const [width_dm, height_dm] = data.size_dm;
const siteCount = new Set(cells.map((cell) => String(cell.place_dm))).size;
const siteSpacing_dm = Math.sqrt((width_dm * height_dm) / siteCount);
const view = { centre_dm: [width_dm / 2, height_dm / 2], zoom: 1, width_px: 1, height_px: 1 };
const backdrop = { canvas: document.createElement("canvas"), drawnFor: "" };

const clamp = (value, least, most) => Math.min(Math.max(value, least), most);
const pxPerDm = () => view.zoom * Math.min(view.width_px / width_dm, view.height_px / height_dm);
// Symbols shrink where sites crowd together on the screen.
const symbolScale = () => clamp((siteSpacing_dm * pxPerDm()) / 70, 0.55, 1.2);

function onScreen([x_dm, y_dm]) {
  const scale = pxPerDm();
  return [view.width_px / 2 + (x_dm - view.centre_dm[0]) * scale, view.height_px / 2 - (y_dm - view.centre_dm[1]) * scale];
}

// A cleared context that draws in CSS pixels, and is sharp on dense screens.
function blank(canvas, width_px = canvas.clientWidth, height_px = canvas.clientHeight) {
  canvas.width = Math.max(1, Math.round(width_px * devicePixelRatio));
  canvas.height = Math.max(1, Math.round(height_px * devicePixelRatio));
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  pen.lineJoin = "round";
  return pen;
}

function paint(pen, fill, stroke, width_px) {
  if (fill) {
    pen.fillStyle = fill;
    pen.fill("evenodd");
  }
  pen.strokeStyle = stroke;
  pen.lineWidth = width_px;
  pen.stroke();
}

function disc(pen, [x, y], radius) {
  pen.beginPath();
  pen.arc(x, y, radius, 0, 2 * Math.PI);
}

function polygon(pen, [x, y], radius, corners, turn) {
  pen.beginPath();
  for (let corner = 0; corner < corners; corner++) {
    const angle = (2 * Math.PI * (corner + turn)) / corners;
    pen.lineTo(x + radius * Math.sin(angle), y - radius * Math.cos(angle));
  }
  pen.closePath();
}

function trace(pen, ...lines) {
  pen.beginPath();
  for (const [first, ...rest] of lines) {
    pen.moveTo(...first);
    for (const point of rest) pen.lineTo(...point);
  }
}

function label(pen, text, x, y) {
  pen.strokeStyle = "white";
  pen.lineWidth = 4;
  pen.strokeText(text, x, y);
  pen.fillStyle = INK;
  pen.fillText(text, x, y);
}

function drawSite(pen, at, tier, scale) {
  polygon(pen, at, 6 * scale, ...SITE_SHAPES[Math.min(tier, SITE_SHAPES.length - 1)]);
  paint(pen, "white", INK, 1.1 * scale);
}

function drawUe(pen, at, isServed, scale) {
  disc(pen, at, 2.4 * scale);
  paint(pen, isServed ? INK : "white", INK, 1);
}

function drawLine(pen, style, from, to, scale) {
  if (!style.width_px) return;
  pen.setLineDash(style.dashed ? [5, 3] : []);
  trace(pen, [from, to]);
  paint(pen, null, style.colour, style.width_px * scale);
  pen.setLineDash([]);
}

function drawGlyph(pen, style, [x, y], scale) {
  if (style.glyph === "X") {
    const arm = 5 * scale;
    trace(pen, [[x - arm, y - arm], [x + arm, y + arm]], [[x - arm, y + arm], [x + arm, y - arm]]);
    paint(pen, null, "white", 6 * scale);
    paint(pen, null, style.colour, 3.6 * scale);
  } else if (style.glyph) {
    if (style.glyph === "o") disc(pen, [x, y], 6.5 * scale);
    else polygon(pen, [x, y], 8 * scale, 4, 0);
    paint(pen, style.colour, "white", 1.2);
  }
}

function traceMapLines(pen, lines_dm) {
  pen.beginPath();
  for (const line_dm of lines_dm) {
    for (let i = 0; i < line_dm.length; i += 2) pen[i ? "lineTo" : "moveTo"](...onScreen([line_dm[i], line_dm[i + 1]]));
  }
}

function drawCity(pen) {
  pen.save();
  traceMapLines(pen, data.area_dm);
  paint(pen, null, "#aaa", 1.5);
  pen.clip("evenodd");
  traceMapLines(pen, data.streets_dm);
  paint(pen, null, STREET, 1);
  traceMapLines(pen, data.buildings_dm);
  paint(pen, BUILDING, WALL, 1);
  pen.restore();
}

function drawSites(pen, scale) {
  for (const cell of cells.filter((cell) => cell.azimuth_deg !== null)) {
    const [x, y] = onScreen(cell.place_dm);
    const angle = (cell.azimuth_deg * Math.PI) / 180;
    trace(pen, [[x, y], [x + 13 * scale * Math.sin(angle), y - 13 * scale * Math.cos(angle)]]);
    paint(pen, null, INK, 1.5 * scale);
  }
  for (const cell of cells) drawSite(pen, onScreen(cell.place_dm), cell.tier, scale);
}

function drawScaleBar(pen) {
  const longest_m = 120 / pxPerDm() / 10;
  const decade_m = 10 ** Math.floor(Math.log10(longest_m));
  const length_m = decade_m * [5, 2, 1].find((step) => step * decade_m <= longest_m);
  const [end, y] = [16 + 10 * length_m * pxPerDm(), view.height_px - 14];
  trace(pen, [[16, y - 5], [16, y], [end, y], [end, y - 5]]);
  paint(pen, null, INK, 1.5);
  label(pen, length_m >= 1000 ? `${length_m / 1000} km` : `${length_m} m`, 22, y - 7);
}

// What stands still is drawn again only when the view changes.
function drawBackdrop(pen) {
  const wanted = JSON.stringify([view, devicePixelRatio]);
  if (backdrop.drawnFor !== wanted) {
    const under = blank(backdrop.canvas, view.width_px, view.height_px);
    drawCity(under);
    drawSites(under, symbolScale());
    backdrop.drawnFor = wanted;
  }
  pen.drawImage(backdrop.canvas, 0, 0, view.width_px, view.height_px);
}

function drawUes(pen, ues, current, places_dm, now_ms, opacity, scale) {
  const present = new Set(ues.filter((ue) => places_dm[ue]));
  const shown = current.filter((mark) => present.has(mark.ue));
  const opacityOf = (mark) => opacity * (mark.style.glyph ? Math.min((mark.end_ms - now_ms) / FADE_MS, 1) : 1);
  for (const mark of shown.filter((mark) => mark.style.width_px)) {
    const from_dm = places_dm[mark.ue];
    pen.globalAlpha = opacityOf(mark);
    drawLine(pen, mark.style, onScreen(from_dm), onScreen(nearestCopy(cells[mark.cell].place_dm, from_dm)), scale);
  }
  const served = new Set(shown.filter((mark) => mark.style.name === "link").map((mark) => mark.ue));
  pen.globalAlpha = opacity;
  for (const ue of present) drawUe(pen, onScreen(places_dm[ue]), served.has(ue), scale);
  for (const mark of shown) {
    pen.globalAlpha = opacityOf(mark);
    drawGlyph(pen, mark.style, onScreen(places_dm[mark.ue]), scale);
  }
  pen.globalAlpha = 1;
}

// A ring, and the names of the cells that the UE has to do with.
function drawFollowed(pen, ue, current, place_dm) {
  const named = new Map();
  for (const cell of new Set(current.filter((mark) => mark.ue === ue && mark.cell >= 0).map((mark) => mark.cell))) {
    const site = String(cells[cell].place_dm);
    named.set(site, [...(named.get(site) ?? []), cell]);
  }
  for (const sectors of named.values()) {
    const [x, y] = onScreen(nearestCopy(cells[sectors[0]].place_dm, place_dm));
    label(pen, sectors.map(cellName).join(", "), x + 9, y - 7);
  }
  disc(pen, onScreen(place_dm), 14);
  paint(pen, null, INK, 2);
}

function drawMap(now_ms, current, followed) {
  const canvas = byId("map");
  const everyone = data.ues.map((_, ue) => ue);
  const places_dm = everyone.map((ue) => placeAt(ue, now_ms));
  const followed_dm = places_dm[followed];
  Object.assign(view, { width_px: canvas.clientWidth || 1, height_px: canvas.clientHeight || 1 });
  if (followed_dm && view.zoom > 1) view.centre_dm = followed_dm;
  const pen = blank(canvas);
  drawBackdrop(pen);
  drawUes(pen, everyone, current, places_dm, now_ms, followed_dm ? 0.2 : 1, symbolScale());
  if (followed_dm) {
    drawUes(pen, [followed], current, places_dm, now_ms, 1, 1.4);
    drawFollowed(pen, followed, current, followed_dm);
  }
  drawScaleBar(pen);
}
