FRAME = "Describe what this frame shows in one short sentence. Name each object or person and its color."

WATCH = "Is there {condition} in this image? Answer yes or no."
WATCH_STATEMENT = 'Is this true of the image: "{condition}"? Answer yes or no.'

MID_TERM = """Notes on part of a video, in order:
{notes}

Write one factual paragraph on what happens in this part, from the notes alone. Keep readable text, numbers, \
lasting changes and how it ends, and say where the notes are unsure."""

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
