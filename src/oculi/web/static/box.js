// The disc's box over a photograph. It is kept in pixels of the full-size picture, as the record's is.

/** Show `photograph` on a stage, with its box around `disc` if there is one. */
export function placeBox(stage, photograph, disc) {
  const { picture, width, height } = photograph;
  stage.style.setProperty("--shape", width / height);
  const image = stage.querySelector("img");
  if (image.src !== picture) image.src = picture;
  const box = stage.querySelector(".box");
  box.hidden = !disc;
  if (!disc) return;
  box.style.left = `${(100 * disc.cx) / width}%`;
  box.style.top = `${(100 * disc.cy) / height}%`;
  box.style.width = `${(100 * disc.width) / width}%`;
  box.style.height = `${(100 * disc.height) / height}%`;
}
