// The data, and what holds at a given time. Times count from the window's start, and y runs north.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const NOBODY = -1;

function rowsOf(columns) {
  const names = Object.keys(columns);
  return columns[names[0]].map((_, row) => Object.fromEntries(names.map((name) => [name, columns[name][row]])));
}

const cells = rowsOf(data.cells);
const rounds = rowsOf(data.rounds);
const marks = rowsOf(data.marks).map((mark) => ({ ...mark, layer: mark.style, style: data.styles[mark.style] }));
const outcomes = marks.filter((mark) => mark.style.glyph && mark.start_ms >= 0);
const styleNamed = Object.fromEntries(data.styles.map((style) => [style.name, style]));

const cellName = (cell) => cells[cell].name;
const timeInWords = (time_ms) => `${(data.from_s + time_ms / 1000).toFixed(2)} s`;
const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

// From the bottom layer up.
function marksAt(now_ms) {
  return marks.filter((mark) => mark.start_ms <= now_ms && now_ms < mark.end_ms).sort((a, b) => a.layer - b.layer);
}

function latestRound(ue, now_ms) {
  return rounds.findLast((round) => round.ue === ue && round.start_ms <= now_ms);
}

// Where the area wraps around, links and steps lead to the nearest copy of a place.
function nearestCopy(place_dm, from_dm) {
  let best_dm = place_dm;
  for (const [east_dm, north_dm] of data.shifts_dm) {
    const copy_dm = [place_dm[0] + east_dm, place_dm[1] + north_dm];
    if (distance(copy_dm, from_dm) < distance(best_dm, from_dm)) best_dm = copy_dm;
  }
  return best_dm;
}

// Null while the UE is not present.
function placeAt(ue, now_ms) {
  const track_dm = data.tracks_dm[ue];
  const steps = track_dm.length / 2 - 1;
  const progress = (steps * now_ms) / data.length_ms;
  const step = Math.min(Math.floor(progress), steps - 1);
  const before_dm = track_dm.slice(2 * step, 2 * step + 2);
  const after_dm = track_dm.slice(2 * step + 2, 2 * step + 4);
  if (before_dm[0] === null || after_dm[0] === null) return null;
  return nearestCopy(after_dm, before_dm).map((to_dm, axis) => before_dm[axis] + (progress - step) * (to_dm - before_dm[axis]));
}
