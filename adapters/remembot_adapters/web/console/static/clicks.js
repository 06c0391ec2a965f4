// The second click of a double click does nothing, even if the first has brought up another page under the pointer.

const SAME_SPOT_PIXELS = 6;
const DOUBLE_CLICK_MS = 600;

document.addEventListener(
  "click",
  (event) => {
    if (!event.detail) return; // the keyboard
    const last = JSON.parse(sessionStorage.getItem("click"));
    const click = { x: event.clientX, y: event.clientY, at: Date.now() };
    const repeat =
      last &&
      Math.hypot(click.x - last.x, click.y - last.y) <= SAME_SPOT_PIXELS &&
      (click.at - last.at < DOUBLE_CLICK_MS || event.detail > 1);
    if (!event.target.closest("button, summary, a")) return;
    if (repeat) {
      event.preventDefault();
      event.stopPropagation();
    } else if (event.target.closest("button")) {
      sessionStorage.setItem("click", JSON.stringify(click));
    }
  },
  { capture: true },
);
document.addEventListener("input", () => sessionStorage.removeItem("click"));
