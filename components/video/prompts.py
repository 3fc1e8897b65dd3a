# Any hint of what to look for, such as "name each person", makes a small model see it everywhere.
FRAME = "Describe this image in one sentence."

# "Answer yes or no" makes a small model answer no, so the reply is constrained instead.
WATCH = "Does this image show {condition}?"
YES_OR_NO = " ?(Yes|No)"

MID_TERM = """What a video shows, in order:
{notes}

Retell this in order, in one short paragraph. Keep every object, color, number and readable word. Add nothing."""

LONG_TERM = """What consecutive parts of a video show:
{notes}

Retell all of it in order, in one shorter paragraph. Call each person or thing by one name, and keep what changes, \
the counts and how it ends. Add nothing."""

SUMMARY = """What a video shows, in order:
{notes}

Sum up the whole video in a few sentences, from beginning to end. Add nothing."""

OPENING = "The video first shows"

QUESTION = """What happens in a video:
{memory}

The moments that matter for the question:
{moments}

Answer in one sentence, from these notes alone: {question}"""
