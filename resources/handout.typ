// The design of the PDF handout. engine/reports/handout.py appends a call for each scene.
#let (ink, quiet, accent, rule, wash) = ("#1B2330", "#5C6675", "#0072B2", "#DDE2E9", "#F3F5F8").map(rgb)

#let handout(title, plain-title, summary, language, body) = {
  set document(title: plain-title)
  set text(font: ("Noto Sans", "Noto Sans SC", "DejaVu Sans Mono"), size: 9.5pt, fill: ink, lang: language)
  set text(ligatures: false, hyphenate: false)
  set par(leading: 0.72em)
  set page(paper: "a4", margin: (x: 16mm, top: 17mm, bottom: 19mm), footer: context {
    set text(8pt, quiet)
    grid(columns: (1fr, auto), gutter: 2em, title, counter(page).display("1 / 1", both: true))
  })
  show math.equation: set text(font: ("New Computer Modern Math", "Noto Sans SC", "Noto Sans"), size: 1.1em)
  show regex("[≠≢∉]"): set text(font: "New Computer Modern Math") // Noto Sans would build them from two glyphs
  show heading: set text(size: 12.5pt, weight: "regular")
  set math.mat(delim: "[")
  if title != none {
    block(below: 12pt, text(22pt, title))
    if summary != none { block(below: 12pt, text(10.5pt, quiet, summary)) }
    line(length: 100%, stroke: 1.2pt + accent)
  }
  body
}

// Scales a formula down if it is wider than its place.
#let fitted(formula) = layout(room => {
  let formula = text(top-edge: "bounds", bottom-edge: "bounds", formula)
  let width = measure(formula).width
  if width <= room.width { box(formula) } else {
    scale(room.width / width * 100%, origin: left, reflow: true, box(width: width, formula))
  }
})

#let scene(number, title, caption, body) = {
  block(sticky: true, above: 20pt, below: 9pt, {
    heading[#text(accent, str(number))#h(0.7em)#title]
    if caption != none { block(above: 9pt, caption) }
  })
  body
}

#let picture(strips) = for svg in strips {
  block(spacing: 0pt, layout(room => {
    let strip = image.with(bytes(svg), format: "svg")
    let fits = measure(strip(width: room.width)).height <= 220mm
    if fits { strip(width: 100%) } else { align(center, strip(height: 220mm)) }
  }))
}

#let problem(task, shapes, lines, numbered) = block(
  width: 100%, fill: wash, radius: 4pt, inset: 11pt, breakable: lines.len() > 12,
  {
    text(accent, task)
    if numbered {
      let row((index, (formula, reason))) = (text(quiet)[(#(index + 1))], fitted(formula), text(8pt, quiet, reason))
      let cells = lines.enumerate().map(row).flatten()
      grid(columns: (auto, 3fr, 2fr), column-gutter: 1em, row-gutter: 1.1em, align: horizon, ..cells)
    } else {
      for (formula, _) in lines { align(center, block(spacing: 14pt, fitted(text(1.25em, formula)))) }
    }
    if shapes != () { align(if numbered { left } else { center }, text(8.5pt, quiet, shapes.join(h(1.6em)))) }
  },
)

#let answers(title) = {
  pagebreak(weak: true)
  heading(text(17pt, title))
  line(length: 100%, stroke: 1.2pt + accent)
}

#let answer(number, title, parts) = block(above: 18pt, breakable: false, {
  text(11pt)[#text(accent, str(number))#h(0.7em)#title]
  pad(left: 1.6em, for part in parts {
    block(spacing: 10pt, if part.func() == math.equation { fitted(part) } else { part })
  })
})
