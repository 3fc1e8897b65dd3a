#let survey = json(bytes(sys.inputs.survey))

#set document(title: survey.title)
#set page(paper: "a4", margin: 2.5cm, numbering: "1")
#set text(size: 11pt)
#set par(justify: true)
#set heading(numbering: if survey.fragment { none } else { "1.1" })
#show heading: set block(above: 1.5em, below: 0.9em)
#show table: set par(justify: false)
#show table: set text(size: 9pt)
#show table.cell.where(y: 0): strong

#if not survey.fragment { align(center, par(justify: false, text(18pt, strong(survey.title)))) }

#for item in survey.blocks {
  if "head" in item {
    table(
      columns: (1.1fr, auto, 2.5fr, 2.5fr),
      stroke: (x, y) => (bottom: if y == 0 { 0.8pt } else { 0.3pt + gray }),
      table.header(..item.head),
      ..item.rows.flatten().map(cell => table.cell(breakable: false, cell)),
    )
  } else if "level" not in item {
    par(item.text)
  } else if item.kind == "abstract" {
    heading(numbering: none, item.text)
  } else {
    heading(level: item.level, item.text)
  }
}

#heading(numbering: none, survey.references)
#set text(size: 9.5pt)
#set par(justify: false)
#enum(numbering: "[1]", tight: false, ..survey.entries)
#emph(survey.tally)
