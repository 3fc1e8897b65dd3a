# Any hint of what to look for, such as "name each person", makes a small model see it everywhere.
FRAME = "Describe this image in one sentence."

# "Answer yes or no" makes a small model answer no, so the reply is constrained instead.
WATCH = "Does this image show {condition}?"
YES_OR_NO = " ?(Yes|No)"

MID_TERM = """What a video shows, in order:
{notes}

Write one factual paragraph on what happens, from these notes alone. Keep readable text, numbers, lasting changes \
and how it ends, and say where the notes are unsure."""

LONG_TERM = """Summaries of consecutive parts of a video:
{notes}

Compress them into one shorter paragraph. Call each person or thing by one name, and keep counts, doubts \
and the final state. Add nothing."""

SUMMARY = """What happens in a video, in order:
{notes}

Sum up the whole video in a few sentences, from these notes alone."""

OPENING = "The video shows"

QUESTION = """What happens in a video:
{memory}

The moments that matter for the question:
{moments}

Answer in one sentence, from these notes alone: {question}"""
