// A double tap counts once. Its second half would hit whatever the first had put in that spot.
const DOUBLE_TAP_MS = 400;
const SAME_SPOT_PIXELS = 24;

export function ignoreDoubleTaps() {
  let last = null;
  const filter = (event) => {
    // Keyboards give no detail, and a label passes its own click on to its input.
    if (!event.detail || event.target.matches("input")) return;
    const { clientX: x, clientY: y, timeStamp: time } = event;
    const repeated =
      last &&
      time - last.time < DOUBLE_TAP_MS &&
      Math.hypot(x - last.x, y - last.y) < SAME_SPOT_PIXELS;
    if (repeated) {
      event.preventDefault();
      event.stopImmediatePropagation();
    } else {
      last = { x, y, time };
    }
  };
  addEventListener("click", filter, { capture: true });
}
