// Without this script the page shows all the steps. With it, the URL fragment selects one.
"use strict";
const steps = [...document.querySelectorAll("main > section")];
const links = [...document.querySelectorAll("nav a")];
const back = document.getElementById("back");
const next = document.getElementById("next");

const current = () => Math.max(0, steps.findIndex((step) => `#${step.id}` === location.hash));

function show() {
  const shown = current();
  steps.forEach((step, index) => step.classList.toggle("shown", index === shown));
  links.forEach((link, index) => link.setAttribute("aria-current", index === shown ? "step" : "false"));
  back.disabled = shown === 0;
  next.disabled = shown === steps.length - 1;
  scrollTo(0, 0);
}

function go(index) {
  if (steps[index]) {
    location.hash = steps[index].id;
    show();
  }
}

back.addEventListener("click", () => go(current() - 1));
next.addEventListener("click", () => go(current() + 1));
addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  // Page Up and Page Down are what a presenter's clicker sends.
  const before = current() - 1;
  const after = current() + 1;
  const last = steps.length - 1;
  const index = { ArrowLeft: before, PageUp: before, ArrowRight: after, PageDown: after, Home: 0, End: last }[event.key];
  if (index !== undefined && !(event.altKey || event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    go(index);
  }
});

document.body.classList.add("stepping");
document.querySelector(".buttons").hidden = false;
show();
