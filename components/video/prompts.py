# Any hint of what to look for, such as "name each person", makes a small model see it everywhere.
FRAME = "Describe this image in one sentence."

# "Answer yes or no" and "Is there ...?" make a small model answer no, so the reply is constrained instead.
WATCH = "Does this image show {subject}?"
YES_OR_NO = " ?(Yes|No)"

_PARAGRAPH = """Say how things stand at the end and what has changed for good. Keep the names, numbers and readable \
text. Mark what you are unsure of, and add nothing. Write no times."""

FRAME_LABEL = "Frame {number}, at {time}:"
TOGETHER = f"""These are the frames of one part of a video in which something changed, with any words that are spoken.

First give each of the {{count}} frames one line, as "Frame 1: ...": a sentence on what it shows, with colors, counts \
and readable text. Then write "Summary:" and one factual paragraph on this part, and on what is said in it. \
{_PARAGRAPH}"""

MID_TERM = f"""Notes on one part of a video, in order:
{{notes}}

Write one factual paragraph on this part. {_PARAGRAPH}"""

LONG_TERM = """Summaries of consecutive parts of a video:
{notes}

Compress them into one paragraph that is much shorter than they are together; do not string them together. Call each \
person or thing by one name throughout. Keep the counts, the doubts and how things stand at the end. Write no times."""

SUMMARY = """Summaries of consecutive parts of a video:
{notes}

Sum up the whole video in one short paragraph, from beginning to end. Add nothing, and write no times."""

# A small model follows none of that. It is given one plain task, and the first words of its reply.
RETELL = """What a video shows, in order:
{notes}

Retell this in order, in one short paragraph. Keep every object, color, number and readable word. Add nothing."""
OPENING = "The video first shows"

TITLE = """{notes}

Give this part of a video a title of a few words."""
TITLE_PATTERN = r"""[^\s"'*#][^\n".:*]{2,60}"""
TITLE_EXAMPLES = [
    ("A woman weighs flour and kneads dough on a table. She puts two loaves into an oven.", "Baking two loaves"),
    ("Glaciers carve valleys as they move. They leave ridges of rock behind them.", "How glaciers shape the land"),
]

NOT_SEEN = "Not seen"
QUESTION = f"""The memory of a video:
{{memory}}
{{summaries}}{{history}}
The moments that matter most:
{{moments}}

Answer from these notes alone, in a sentence or two and without times. If they do not tell, reply "{NOT_SEEN}".
Question: {{question}}"""
SUMMARIES = "\nEarlier parts that may matter:\n{lines}\n"
HISTORY = "\nEarlier questions:\n{lines}\n"
