"""One paper a prompt, and the first words of the reply given: shown several, a small model lists them and loops."""

HEADING = """Papers in one section of a survey on "{topic}":
{titles}

What do these papers have in common? Give a short heading for the section."""
HEADING_OPENING = 'Section heading: "'
HEADING_PATTERN = r'[A-Z][A-Za-z-]{1,19}( [A-Za-z][A-Za-z-]{0,19}){1,5}"'

PAPER = """Title: {title}
Abstract: {abstract}

{request}"""
APPROACH = "In one sentence of your own, say what this paper proposes."
APPROACH_OPENING = "The authors"
FINDING = "In one sentence of your own, say what this paper found."
FINDING_OPENING = "They show that"

CONNECTION = """Notes on papers about "{heading}":
{notes}

In one sentence, say what these papers have in common."""
CONNECTION_OPENING = "These papers"

CONCLUSION = """Findings from a survey on "{topic}":
{notes}

In two sentences, say what these findings show together."""
CONCLUSION_OPENING = "Taken together, these studies"
