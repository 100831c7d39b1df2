// Python has answered all 4,096 images. This script only looks the drawing up.
"use strict";
const byId = (id) => document.getElementById(id);
const { answers, first } = JSON.parse(byId("data").textContent);
const inputs = [...document.querySelectorAll(".unit rect")];
const units = [...document.querySelectorAll(".unit .a")];
let pixels = [];

const pad = inputs.map((_, k) => {
  const button = byId("pad").appendChild(document.createElement("button"));
  button.ariaLabel = `row ${Math.floor(k / 3) + 1}, column ${(k % 3) + 1}`;
  button.onclick = () => draw(pixels.map((pixel, j) => (j === k ? 1 - pixel : pixel)));
  return button;
});

function draw(bits) {
  pixels = [...bits].map(Number);
  const [digit, ...activations] = answers[parseInt(pixels.join(""), 2)];
  pixels.forEach((pixel, k) => {
    pad[k].ariaPressed = pixel === 1;
    inputs[k].parentNode.classList.toggle("inked", pixel === 1);
  });
  activations.forEach((a, k) => (units[k].textContent = a.toFixed(2)));
  activations.slice(-2).forEach((a, k) => {
    byId(`output${k}`).textContent = a.toFixed(4);
    byId(`meter${k}`).value = a;
  });
  byId("answer").textContent = digit;
}

byId("clear").onclick = () => draw(pixels.map(() => 0));
for (const image of document.querySelectorAll(".image")) {
  image.onclick = () => {
    draw(image.dataset.bits);
    byId("try").scrollIntoView({ block: "nearest" });
  };
}
draw(first);
