// The referral's layout. Its words and pictures come from reports/referral.py.

#let data = json(bytes(sys.inputs.data))
#let ink = rgb("#1b2430")
#let soft = rgb("#55616f")
#let rule = rgb("#d9dee5")
#let margin = 46pt
#let page-width = 210mm - 2 * margin
#let gutter = 18pt

#let small(body) = text(size: 7.5pt, fill: soft, body)

#set document(title: data.title, author: "Oculi", description: data.model_id)
#set text(font: ("Noto Sans", "Noto Sans Math"), size: 9.5pt, fill: ink, lang: "en")
#set par(spacing: 0.65em)
#set block(spacing: 12pt)
#set page(
  paper: "a4",
  margin: margin,
  // A loose sheet must still say whose it is.
  header: context if here().page() > 1 {
    small((data.title, ..data.page_head).map(box).join([ · ]))
  },
  footer: context align(right, small(counter(page).display("1 / 1", both: true))),
)
#show heading: set text(size: 10.5pt)
#show heading: set block(above: 14pt, below: 7pt)

// A path or a UID may be wider than its column. Thai has no spaces, and a dictionary breaks it.
#show regex("\S{400,}|[^\s\p{Thai}]{24,}"): word => {
  // Typst's memory grows with the square of the number of accents on one letter.
  let letters = word.text.clusters().map(one => if one.len() > 99 { one.codepoints() } else { one })
  letters.flatten().chunks(8).map(chunk => chunk.join()).join(box())
}

// Anyone's text, with its line breaks.
#let lines(all) = for line in all {
  set text(dir: if line.is_rtl { rtl } else { ltr })
  if line.text == "" { v(0.8em) } else { block(width: 100%, spacing: 0.65em, line.text) }
}

// A picture fitted within a size, over its caption.
#let figure-in(picture, width, height) = {
  let fitted = calc.min(width, height * picture.aspect)
  stack(
    spacing: 4pt,
    image(bytes(picture.svg), width: fitted, alt: picture.caption),
    text(size: 7pt, fill: soft, picture.caption),
  )
}

#let bars(all) = grid(
  columns: (auto, 1fr, 32pt),
  gutter: 6pt,
  align: (left, horizon, right),
  ..for bar in all {
    let words = text.with(size: 8.5pt, weight: if bar.is_chosen { "bold" } else { "regular" })
    let filled = rect(width: bar.chance * 100%, height: 5pt, fill: ink)
    (words(bar.label), block(width: 100%, fill: rule, filled), words(bar.percent))
  },
)

// One input's answer and pictures, which stay on one page.
#let card(shot, width) = block(breakable: false, {
  set block(spacing: 7pt)
  let is-wide = width == page-width
  let crop-side = if is-wide { 118pt } else { (width - 6pt) / 2 }
  let crops = shot.crops.map(crop => block(width: crop-side, figure-in(crop, crop-side, crop-side)))
  let evidence = {
    if crops != () { stack(dir: ltr, spacing: 6pt, ..crops) }
    if shot.bars != () { bars(shot.bars) }
  }
  block(width: 100%, stroke: (bottom: 0.5pt + rule), inset: (bottom: 5pt), {
    strong(shot.eye)
    h(8pt)
    text(fill: rgb(shot.tone.ink), weight: "bold")[#shot.tone.sign #shot.verdict]
  })
  if shot.photograph == none {
    evidence
  } else if is-wide {
    let beside = 2 * crop-side + 6pt
    let photograph = figure-in(shot.photograph, width - beside - 12pt, 220pt)
    grid(columns: (1fr, beside), gutter: 12pt, photograph, evidence)
  } else {
    figure-in(shot.photograph, width, 135pt)
    evidence
  }
  if shot.scans != none { figure-in(shot.scans, width, 150pt) }
})

#let card-notes(shot) = {
  for remark in shot.remarks { par(text(size: 8.5pt, remark)) }
  for file in shot.files { par(small(file)) }
}

#block(width: 100%, stroke: (bottom: 1pt + ink), inset: (bottom: 8pt), {
  par[#text(size: 18pt, weight: "bold", data.title) #h(1fr) #text(size: 8.5pt, fill: soft, data.made)]
  v(3pt)
  par(text(size: 8.5pt, fill: soft, data.disclaimer))
})

#grid(
  columns: (58pt, 1fr, 58pt, 1fr),
  gutter: 8pt,
  ..for detail in data.details {
    (text(fill: soft, detail.label), align(left, lines(detail.lines)))
  },
)

#if data.has_missing_letters {
  strong[An empty box stands for a letter that cannot be printed here: check it at the source.]
}

#let tone = data.answer.tone
#block(
  width: 100%,
  inset: 11pt,
  fill: rgb(tone.tint),
  stroke: (left: 3pt + rgb(tone.ink)),
  breakable: false,
  stack(
    spacing: 9pt,
    text(size: 16pt, weight: "bold", fill: rgb(tone.ink))[#tone.sign #upper(tone.word)],
    text(size: 11pt, weight: "bold", lines(data.answer.advice)),
    ..data.answer.findings.map(finding => text(size: 11pt, finding)),
    ..data.answer.remarks.map(remark => text(size: 8.5pt, fill: soft, remark)),
  ),
)

#for section in data.sections {
  heading(section.label)
  lines(section.lines)
}

#for row in data.rows {
  let width = (page-width - (row.len() - 1) * gutter) / row.len()
  let columns(make) = grid(
    columns: (width,) * row.len(),
    gutter: gutter,
    ..row.map(shot => if shot != none { make(shot) }),
  )
  block(above: 16pt, below: 8pt, sticky: true, columns(shot => card(shot, width)))
  block(above: 8pt, columns(card-notes))
}

#for scan in data.attached_scans {
  block(above: 16pt, breakable: false, {
    heading[#scan.eye: OCT B-scan, not graded]
    figure-in(scan, page-width, 230pt)
    par(small[The referrer chose this B-scan. Oculi has not read it.])
  })
}

#block(above: 14pt, breakable: false, small[*The model and its limits.* #data.limits])
