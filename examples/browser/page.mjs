// Classifies what is drawn, with the MNIST model that model-compiler wrote to bundle/.
import { load } from "./bundle/mnist.mjs";

// MNIST's digits fit a box of 20 pixels, and have their centre of mass in the middle of 28.
const SIDE = 28, BOX = 20, PEN = 2.6;
const PAD_PEN = 18;

const [pad, answer, status] = ["pad", "answer", "status"].map((id) => document.getElementById(id));
const bars = Array.from({ length: 10 }, () => Object.assign(document.createElement("progress"), { value: 0 }));
for (const bar of bars) document.getElementById("chances").appendChild(document.createElement("li")).append(bar);
const sample = new OffscreenCanvas(SIDE, SIDE).getContext("2d", { willReadFrequently: true });
const model = await load();
let strokes = [];

function draw(context, width, place = (point) => point) {
  context.clearRect(0, 0, context.canvas.width, context.canvas.height);
  Object.assign(context, { strokeStyle: "white", lineWidth: width, lineCap: "round", lineJoin: "round" });
  context.beginPath();
  for (const stroke of strokes) {
    context.moveTo(...place(stroke[0]));
    for (const point of stroke) context.lineTo(...place(point));
  }
  context.stroke();
}

/** The drawing as the model expects it, whatever its size and wherever it is on the pad. */
function pixels() {
  const spans = [0, 1].map((axis) => strokes.flat().map((point) => point[axis]));
  const [low, high] = [Math.min, Math.max].map((extreme) => spans.map((span) => extreme(...span)));
  const scale = (BOX - PEN) / Math.max(high[0] - low[0], high[1] - low[1], 1);
  const render = (shift) => {
    draw(sample, PEN, (point) => point.map((at, axis) => (at - (low[axis] + high[axis]) / 2) * scale + shift[axis]));
    const { data } = sample.getImageData(0, 0, SIDE, SIDE);
    return Float32Array.from({ length: SIDE * SIDE }, (_, i) => data[4 * i + 3] / 255);
  };
  const first = render([SIDE / 2, SIDE / 2]);
  const moment = (weight) => first.reduce((sum, ink, i) => sum + ink * weight(i), 0);
  const mass = moment(() => 1) || 1;
  return render([(i) => i % SIDE, (i) => Math.floor(i / SIDE)].map((place) => SIDE - 0.5 - moment(place) / mass));
}

function update() {
  draw(pad.getContext("2d"), PAD_PEN);
  answer.value = "";
  bars.forEach((bar) => (bar.value = 0));
  if (!strokes.length) return;
  const scores = model.run({ images: { data: pixels(), shape: [1, 1, SIDE, SIDE] } }).scores.data;
  const best = Math.max(...scores);
  const odds = scores.map((score) => Math.exp(score - best));
  const total = odds.reduce((a, b) => a + b);
  bars.forEach((bar, digit) => (bar.value = odds[digit] / total));
  answer.value = scores.indexOf(best);
}

pad.onpointerdown = (event) => {
  pad.setPointerCapture(event.pointerId);
  strokes.push([[event.offsetX, event.offsetY]]);
  update();
};
pad.onpointermove = (event) => {
  if (!pad.hasPointerCapture(event.pointerId)) return;
  strokes.at(-1).push([event.offsetX, event.offsetY]);
  update();
};
document.getElementById("clear").onclick = () => {
  strokes = [];
  update();
};
status.textContent = "The model runs in this page, as WebAssembly. Nothing is sent anywhere.";
document.body.dataset.ready = true;
