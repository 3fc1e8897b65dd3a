"""One paper a prompt, and the first words of the reply given: shown several, a small model lists them and loops."""

HEADING = """Papers in one section of a survey on "{topic}":
{titles}

Give the section a heading of a few words that says what they share."""
HEADING_PATTERN = r"[A-Z][A-Za-z ,-]{3,80}"
HEADING_EXAMPLES = [
    (
        "coral reefs",
        ["Heat stress and mass bleaching in the Red Sea", "ReefWatch: forecasting bleaching from satellite data"],
        "Bleaching under ocean warming",
    ),
    (
        "batteries",
        ["Garnet ceramics as lithium conductors", "SolidCell: a sulfide electrolyte that resists dendrites"],
        "Solid electrolytes",
    ),
]

PAPER = """Title: {title}
Abstract: {abstract}

{request}"""
APPROACH = "In one short sentence, say what the authors do."
APPROACH_OPENING = "The authors"
FINDING = "In one short sentence, say what the authors found."
FINDING_OPENING = "They find that"

CONNECTION = """Notes on papers about "{heading}":
{notes}

In one sentence, say what these papers have in common."""
CONNECTION_OPENING = "These papers"

CONCLUSION = """Findings from a survey on "{topic}":
{notes}

In one short sentence, say what these findings show together."""
CONCLUSION_OPENING = "The results reviewed here show that"
