// The disc's box over a photograph. It is kept in pixels of the full-size picture, as the record's is.

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const GROWTH = { "+": 1.05, "=": 1.05, "-": 1 / 1.05 };
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Box {
  disc = null;
  #editing = false;
  #picture = null;
  #grip = null;

  constructor(stage, slider) {
    Object.assign(this, { stage, slider, element: stage.querySelector(".box") });
    stage.addEventListener("pointerdown", (event) => this.#editing && this.#grab(event));
    stage.addEventListener("pointermove", (event) => this.#grip && this.#drag(event));
    stage.addEventListener("lostpointercapture", () => (this.#grip = null));
    this.element.addEventListener("keydown", (event) => this.#editing && this.#press(event));
    slider.addEventListener("input", () => this.#resize(slider.valueAsNumber));
  }

  show(picture, disc) {
    this.#picture = picture;
    this.disc = disc && { ...disc };
    this.#editing = false;
    this.element.removeAttribute("tabindex");
    this.element.setAttribute("role", "img");
    this.#draw();
  }

  edit() {
    const { width, height } = this.#picture;
    this.disc ??= { cx: width / 2, cy: height / 2, width: this.#unit * 15, height: this.#unit * 15 };
    this.#editing = true;
    this.element.tabIndex = 0;
    this.element.setAttribute("role", "application"); // so that a screen reader passes the arrow keys on
    this.#draw();
    this.element.focus({ preventScroll: true });
  }

  /** A hundredth of the picture's shorter side. */
  get #unit() {
    return Math.min(this.#picture.width, this.#picture.height) / 100;
  }

  get #size() {
    return (this.disc.width + this.disc.height) / 2 / this.#unit;
  }

  #pointAt(event) {
    const { left, top, width, height } = this.stage.getBoundingClientRect();
    return [((event.clientX - left) / width) * this.#picture.width, ((event.clientY - top) / height) * this.#picture.height];
  }

  #grab(event) {
    const [x, y] = this.#pointAt(event);
    this.#grip = event.target === this.element ? [this.disc.cx - x, this.disc.cy - y] : [0, 0];
    this.stage.setPointerCapture(event.pointerId);
    event.preventDefault();
    this.element.focus({ preventScroll: true });
    this.#drag(event);
  }

  #drag(event) {
    const [x, y] = this.#pointAt(event);
    this.#place(x + this.#grip[0], y + this.#grip[1]);
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) {
      const [dx, dy] = ARROWS[event.key].map((sign) => sign * this.#unit * (event.shiftKey ? 5 : 0.5));
      this.#place(this.disc.cx + dx, this.disc.cy + dy);
    } else if (event.key in GROWTH) {
      this.#resize(this.#size * GROWTH[event.key]);
    } else return;
    event.preventDefault();
  }

  #place(x, y) {
    this.disc.cx = clamp(x, 0, this.#picture.width);
    this.disc.cy = clamp(y, 0, this.#picture.height);
    this.#draw();
  }

  #resize(size) {
    const factor = clamp(size, Number(this.slider.min), Number(this.slider.max)) / this.#size;
    this.disc.width *= factor;
    this.disc.height *= factor;
    this.#draw();
  }

  #draw() {
    this.element.hidden = !this.disc;
    if (!this.disc) return;
    const across = (pixels) => `${(100 * pixels) / this.#picture.width}%`;
    const down = (pixels) => `${(100 * pixels) / this.#picture.height}%`;
    const { cx, cy, width, height } = this.disc;
    Object.assign(this.element.style, { left: across(cx), top: down(cy), width: across(width), height: down(height) });
    this.slider.value = this.#size;
  }
}
