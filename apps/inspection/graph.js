// Moves, zooms and searches the graph. Text from the model only ever goes into `textContent`.
"use strict";

const MAX_SCALE = 4, ZOOM_STEP = 1.4, MARGIN = 30, KEY_PIXELS = 80, DRAG_PIXELS = 4, LISTED = 200;
const LEGIBLE_SCALE = 0.3; // Below it the text is hidden, which also keeps a large graph quick.
const [view, world, search, count, results, details] = ["view", "world", "search", "count", "results", "details"].map(
  (id) => document.getElementById(id),
);
const nodes = [...document.getElementById("nodes").children];
const edges = [...document.getElementById("edges").children];
const texts = nodes.map((node) => Object.values(node.dataset).join("\n").toLowerCase());
const bounds = world.getBBox();
let camera = { x: 0, y: 0, scale: 1 }; // The point of the graph that is in the middle of the view.
let found = [], current = -1;

const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const centreOf = (node) => node.transform.baseVal[0].matrix;
const fittingScale = () =>
  Math.min(1, view.clientWidth / (bounds.width + 2 * MARGIN), view.clientHeight / (bounds.height + 2 * MARGIN));

function look(x, y, scale) {
  scale = clamp(scale, fittingScale(), MAX_SCALE);
  x = clamp(x, bounds.x, bounds.x + bounds.width);
  y = clamp(y, bounds.y, bounds.y + bounds.height);
  camera = { x, y, scale };
  const [left, top] = [view.clientWidth / 2 - x * scale, view.clientHeight / 2 - y * scale];
  world.setAttribute("transform", `translate(${left} ${top}) scale(${scale})`);
  view.classList.toggle("far", scale < LEGIBLE_SCALE);
}

const move = (dx, dy) => look(camera.x + dx / camera.scale, camera.y + dy / camera.scale, camera.scale);
const fit = () => look(bounds.x + bounds.width / 2, bounds.y + bounds.height / 2, 0);

// The point that is (dx, dy) pixels from the middle stays where it is.
function zoom(factor, dx = 0, dy = 0) {
  const scale = clamp(camera.scale * factor, fittingScale(), MAX_SCALE), shift = 1 / camera.scale - 1 / scale;
  look(camera.x + dx * shift, camera.y + dy * shift, scale);
}

function element(name, text) {
  return Object.assign(document.createElement(name), { textContent: text });
}

function link(node, prefix, action = () => reveal(node)) {
  return Object.assign(element("button", `${prefix}${node.dataset.operator}  ${node.dataset.name}`), { onclick: action });
}

function select(node) {
  for (const old of view.querySelectorAll(".selected")) old.classList.remove("selected");
  details.replaceChildren();
  if (!node) return;
  const number = String(nodes.indexOf(node));
  const [before, after] = ["target", "source"].map((end) => edges.filter((edge) => edge.dataset[end] === number));
  for (const part of [node, ...before, ...after]) part.classList.add("selected");
  details.append(
    element("h2", node.dataset.operator),
    element("p", node.dataset.name),
    element("pre", node.dataset.details),
    ...before.map((edge) => link(nodes[edge.dataset.source], "\u2191 ")),
    ...after.map((edge) => link(nodes[edge.dataset.target], "\u2193 ")),
  );
}

function reveal(node) {
  select(node);
  look(centreOf(node).e, centreOf(node).f, Math.max(camera.scale, 1));
}

function showResult(position) {
  if (!found.length) return;
  results.children[current]?.firstChild.removeAttribute("aria-current");
  current = (position + found.length) % found.length;
  results.children[current]?.firstChild.setAttribute("aria-current", "true");
  results.children[current]?.scrollIntoView({ block: "nearest" });
  count.textContent = `${current + 1} of ${found.length}`;
  reveal(found[current]);
}

search.oninput = () => {
  const query = search.value.trim().toLowerCase(), words = query.replace(/(\d)[x\u00d7](?=\d)/g, "$1, ");
  for (const node of found) node.classList.remove("found");
  found = query ? nodes.filter((_, i) => texts[i].includes(query) || texts[i].includes(words)) : [];
  const isExact = (node) => Number(node.dataset.name.toLowerCase() === query);
  found.sort((a, b) => isExact(b) - isExact(a));
  for (const node of found) node.classList.add("found");
  results.replaceChildren(...found.slice(0, LISTED).map(() => element("li", "")));
  [...results.children].forEach((item, i) => item.append(link(found[i], "", () => showResult(i))));
  count.textContent = query ? "Nothing matches" : "";
  showResult(0);
};

search.onkeydown = (event) => event.key === "Enter" && showResult(current + (event.shiftKey ? -1 : 1));

document.onkeydown = (event) => {
  const page = view.clientHeight * 0.9;
  const action = {
    "/": () => search.focus(),
    "+": () => zoom(ZOOM_STEP),
    "-": () => zoom(1 / ZOOM_STEP),
    ArrowUp: () => move(0, -KEY_PIXELS),
    ArrowDown: () => move(0, KEY_PIXELS),
    ArrowLeft: () => move(-KEY_PIXELS, 0),
    ArrowRight: () => move(KEY_PIXELS, 0),
    PageUp: () => move(0, -page),
    PageDown: () => move(0, page),
    Home: () => reveal(nodes[0]),
    End: () => reveal(nodes.at(-1)),
  }[event.key];
  if (action && event.target !== search && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    action();
  }
};

view.onwheel = (event) => {
  event.preventDefault();
  const box = view.getBoundingClientRect();
  const [dx, dy] = [event.clientX - box.x - box.width / 2, event.clientY - box.y - box.height / 2];
  zoom(ZOOM_STEP ** clamp(-event.deltaY / (event.deltaMode ? 3 : 100), -2, 2), dx, dy);
};

view.onpointerdown = (start) => {
  let last = start, travelled = 0;
  view.setPointerCapture(start.pointerId);
  view.onpointermove = (event) => {
    travelled += Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY);
    move(last.clientX - event.clientX, last.clientY - event.clientY);
    last = event;
  };
  view.onlostpointercapture = () => {
    view.onpointermove = null;
    if (travelled < DRAG_PIXELS) select(start.target.closest("#nodes > g"));
  };
};

document.getElementById("in").onclick = () => zoom(ZOOM_STEP);
document.getElementById("out").onclick = () => zoom(1 / ZOOM_STEP);
document.getElementById("fit").onclick = fit;
window.onresize = () => move(0, 0);

// A graph that would be too small to read opens at its top.
if (fittingScale() > 2 * LEGIBLE_SCALE) fit();
else {
  const first = nodes.map(centreOf).reduce((a, b) => (b.f < a.f ? b : a));
  look(first.e, bounds.y - MARGIN + view.clientHeight / 2, 1);
}
