// The clock and the controls.

const STEP_MS = 40;
const LEAD_MS = 1000; // How long before an event a click on it starts.
const REACH_PX = 14;
const player = { now_ms: 0, isPlaying: false, followed: NOBODY, frame: 0 };
const mapCanvas = byId("map");

function show() {
  const current = marksAt(player.now_ms);
  drawMap(player.now_ms, current, player.followed);
  showCounts(player.now_ms);
  showFollowed(player.followed, player.now_ms, current);
  byId("scrub").value = player.now_ms;
  byId("clock").textContent = byId("scrub").ariaValueText = timeInWords(player.now_ms);
}

function seek(time_ms) {
  player.now_ms = clamp(time_ms, 0, data.length_ms);
  show();
}

function setPlaying(isPlaying) {
  cancelAnimationFrame(player.frame);
  player.isPlaying = isPlaying;
  byId("play").textContent = isPlaying ? "Pause" : "Play";
  if (!isPlaying) return;
  if (player.now_ms >= data.length_ms) seek(0);
  let last_ms = null;
  player.frame = requestAnimationFrame(function advance(wall_ms) {
    // A hidden tab gets no frames, and should not leap ahead when it returns.
    seek(player.now_ms + Math.min(wall_ms - (last_ms ?? wall_ms), 250) * Number(byId("speed").value));
    last_ms = wall_ms;
    if (player.now_ms >= data.length_ms) setPlaying(false);
    else player.frame = requestAnimationFrame(advance);
  });
}

function pauseAt(time_ms) {
  setPlaying(false);
  seek(time_ms);
}

function follow(ue) {
  player.followed = byId("follow").value = ue;
  // Close enough to tell the UE's neighbours apart.
  if (ue !== NOBODY && view.zoom === 1 && siteCount > 150) view.zoom = Math.sqrt(siteCount / 60);
  listEvents(ue, (time_ms) => {
    seek(time_ms - LEAD_MS);
    setPlaying(true);
  });
  drawStrip(ue);
  show();
}

function pan(right_px, down_px) {
  const [x_dm, y_dm] = view.centre_dm;
  view.centre_dm = [clamp(x_dm - right_px / pxPerDm(), 0, width_dm), clamp(y_dm + down_px / pxPerDm(), 0, height_dm)];
}

// The place under the given pixel stays there.
function zoom(factor, x_px = view.width_px / 2, y_px = view.height_px / 2) {
  const [right_px, down_px] = [x_px - view.width_px / 2, y_px - view.height_px / 2];
  pan(-right_px, -down_px);
  view.zoom = clamp(view.zoom * factor, 1, 200);
  pan(right_px, down_px);
  if (view.zoom === 1) view.centre_dm = [width_dm / 2, height_dm / 2];
  show();
}

function nearestTo(event, places_dm) {
  const gaps_px = places_dm.map((place_dm) => (place_dm ? distance(onScreen(place_dm), [event.offsetX, event.offsetY]) : Infinity));
  const gap_px = gaps_px.reduce((least, gap) => Math.min(least, gap), REACH_PX);
  return { index: gaps_px.indexOf(gap_px), gap_px };
}

const ueUnder = (event) => nearestTo(event, data.ues.map((_, ue) => placeAt(ue, player.now_ms)));

function showTip(event) {
  const [ue, cell] = [ueUnder(event), nearestTo(event, cells.map((cell) => cell.place_dm))];
  const lines = ue.index === NOBODY ? [] : [`UE ${data.ues[ue.index]}`];
  cells.forEach((other, number) => {
    if (cell.index >= 0 && distance(other.place_dm, cells[cell.index].place_dm) === 0) {
      lines.push(`cell ${cellName(number)}, ${data.tiers[other.tier]}`);
    }
  });
  const tip = Object.assign(byId("tip"), { hidden: !lines.length, textContent: lines.join("\n") });
  tip.style.left = `${Math.min(event.offsetX + 14, view.width_px - tip.offsetWidth)}px`;
  tip.style.top = `${Math.min(event.offsetY + 14, view.height_px - tip.offsetHeight)}px`;
  mapCanvas.style.cursor = ue.index === NOBODY ? "" : "pointer";
}

function wireMap() {
  let dragged_px = 0;
  mapCanvas.onpointerdown = (event) => {
    dragged_px = 0;
    mapCanvas.setPointerCapture(event.pointerId);
  };
  mapCanvas.onpointermove = (event) => {
    if (!event.buttons) return showTip(event);
    dragged_px += Math.hypot(event.movementX, event.movementY);
    pan(event.movementX, event.movementY);
    show();
  };
  mapCanvas.onpointerleave = () => (byId("tip").hidden = true);
  mapCanvas.onclick = (event) => dragged_px < 5 && follow(ueUnder(event).index);
  mapCanvas.onwheel = (event) => {
    event.preventDefault();
    zoom(2 ** (-clamp(event.deltaY, -120, 120) / 300), event.offsetX, event.offsetY);
  };
  byId("zoom-in").onclick = () => zoom(1.6);
  byId("zoom-out").onclick = () => zoom(1 / 1.6);
  byId("zoom-fit").onclick = () => zoom(0);
}

function onKey(event) {
  const stride_ms = event.shiftKey ? 1000 : STEP_MS;
  const action = {
    " ": () => setPlaying(!player.isPlaying),
    ArrowLeft: () => pauseAt(player.now_ms - stride_ms),
    ArrowRight: () => pauseAt(player.now_ms + stride_ms),
    Escape: () => follow(NOBODY),
  }[event.key];
  const isTaken = event.key !== "Escape" && event.target.matches(event.key === " " ? "button, select" : "select");
  if (!action || isTaken || event.altKey || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  action();
}

buildLegend();
wireMap();
data.ues.forEach((number, ue) => (add(byId("follow"), "option", `UE ${number}`).value = ue));
byId("scrub").max = data.length_ms;
byId("scrub").oninput = (event) => pauseAt(Number(event.target.value));
byId("play").onclick = () => setPlaying(!player.isPlaying);
byId("follow").onchange = (event) => follow(Number(event.target.value));
document.onkeydown = onKey;
window.onresize = () => {
  drawStrip(player.followed);
  show();
};
follow(data.ues.indexOf(data.followed));
setPlaying(!matchMedia("(prefers-reduced-motion: reduce)").matches);
