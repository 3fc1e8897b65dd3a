"""What the guided pipeline asks.

A note is asked for on one excerpt, after worked examples and with its first words given: shown several papers, a small
model lists them and loops, and without examples it copies. The examples are from fields of their own, so that a reply
which borrows from them fails the check.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ..engine import Message
from .facets import Facet

BEGIN_WITH = '\nBegin your sentence with "{}".'  # For a server that cannot be given the first words.


def with_wishes(text: str, instructions: str) -> str:
    return f"{text}\nThe reader asks for this: {instructions}" if instructions else text


@dataclass(frozen=True)
class Task:
    """Each example is the values for `question`, in order, and then the reply without its `opening`."""

    system: str
    question: str
    opening: str
    examples: Sequence[tuple[str, ...]]

    def messages(self, instructions: str, *values: str) -> list[Message]:
        messages = [Message("system", with_wishes(self.system, instructions))]
        for *given, reply in self.examples:
            messages += [Message("user", self.question.format(*given))]
            messages += [Message("assistant", f"{self.opening.format(*given)} {reply}".strip())]
        return [*messages, Message("user", self.question.format(*values))]


QUERIES = Task(
    "You search the literature. Give three short keyword queries for the topic, with semicolons between them.",
    "Topic: {}",
    "",
    [
        ("Why do coral reefs bleach?", "coral bleaching; heat stress in corals; loss of reef symbionts"),
        ("Solid-state batteries", "solid electrolytes; all-solid-state lithium cells; dendrites in solid batteries"),
    ],
)

HEADING = Task(
    "You plan a literature survey. Give its section a heading of a few words that says what the papers share.",
    'Papers in one section of a survey on "{}":\n{}',
    "",
    [
        (
            "coral reefs",
            "- Heat stress and mass bleaching in the Red Sea\n- ReefWatch: forecasting bleaching from satellite data",
            "Bleaching under ocean warming",
        ),
        (
            "batteries",
            "- Garnet ceramics as lithium conductors\n- SolidCell: a sulfide electrolyte that resists dendrites",
            "Solid electrolytes",
        ),
    ],
)
HEADING_PATTERN = r"[A-Z][A-Za-z ,-]{3,80}"

_NOTE_TAKER = (
    "You take notes for a literature survey. Answer in one short, plain sentence, in your own words. "
    "Add nothing that the excerpt does not say."
)
_EXCERPT = "Paper: {}\nExcerpt: {}\n"
_REEF = "ReefWatch: forecasting coral bleaching from space"
_CELL = "Polymer coatings for sulfide electrolytes"
_SLEEP = "School hours and adolescent sleep"

_APPROACH = Task(
    _NOTE_TAKER,
    _EXCERPT + "What do the authors do?",
    "The authors",
    [
        (
            _REEF,
            "In this paper, we propose ReefWatch, a novel end-to-end forecasting framework that leverages "
            "multi-spectral satellite imagery to anticipate coral bleaching events. Specifically, it fuses sea-surface "
            "temperature with water clarity in a recurrent network.",
            "forecast coral bleaching with ReefWatch, a recurrent network that combines satellite readings of "
            "temperature and water clarity.",
        ),
        (
            _CELL,
            "To address this issue, we present a simple yet effective coating strategy for sulfide electrolytes, in "
            "which a thin polymer layer is deposited to suppress the growth of lithium dendrites.",
            "coat sulfide electrolytes with a thin polymer, so that lithium dendrites cannot grow.",
        ),
        (
            _SLEEP,
            "In this work, we conduct a large-scale empirical analysis of how the timing of school start affects the "
            "sleep of adolescents, drawing on wearable data from 14 districts.",
            "use wearable data to study the effect of school hours on how teenagers sleep.",
        ),
    ],
)
_FINDING = Task(
    _NOTE_TAKER,
    _EXCERPT + "What do the authors find?",
    "They find that",
    [
        (
            _REEF,
            "Extensive experiments on three benchmark regions demonstrate that our framework significantly outperforms "
            "strong baselines, reducing the error of four-week forecasts by 18%.",
            "ReefWatch beats strong baselines in three regions, with 18% less error four weeks ahead.",
        ),
        (
            _CELL,
            "Experimental results show that the proposed method substantially extends the cycle life of the cells "
            "while maintaining comparable conductivity.",
            "coated cells last much longer and conduct about as well.",
        ),
        (
            _SLEEP,
            "Our analysis reveals that a later start is associated with longer sleep duration on weekdays, although "
            "the effect is considerably weaker among older students.",
            "pupils who start later sleep longer, though older ones gain less.",
        ),
    ],
)
_PROBLEM = Task(
    _NOTE_TAKER,
    _EXCERPT + "What problem does the field have?",
    "The problem is that",
    [
        (
            _REEF,
            "Satellite monitoring has achieved great success in tracking ocean heat. However, existing approaches "
            "largely ignore local water conditions, which leads to unreliable bleaching alerts.",
            "satellite alerts for bleaching are unreliable because they leave out local water conditions.",
        ),
        (
            _CELL,
            "Solid electrolytes have attracted increasing attention for safer batteries. Despite their promise, they "
            "still suffer from dendrite growth at high current densities.",
            "dendrites still grow in solid electrolytes when the current is high.",
        ),
        (
            _SLEEP,
            "Adolescent sleep has been widely studied. Yet little is known about the role of school schedules, due to "
            "the lack of objective measurements.",
            "the effect of school hours on teenage sleep has rarely been measured.",
        ),
    ],
)
NOTES: dict[Facet, Task] = {
    "problem": _PROBLEM,
    "approach": _APPROACH,
    "finding": _FINDING,
    "detail": _FINDING,
    "limit": _PROBLEM,
}

LESSON = Task(
    "You conclude a literature survey. In one short, plain sentence, say what the notes have in common. Add nothing.",
    "Section: {}\nNotes:\n{}",
    "This work shows that",
    [
        (
            "Bleaching forecasts",
            "- The authors forecast bleaching from satellite readings. They find that it beats strong baselines.\n"
            "- The authors add buoy data to a bleaching model. They find that false alarms fall by a third.",
            "measurements of the ocean can improve forecasts of bleaching.",
        ),
        (
            "Solid electrolytes",
            "- The authors coat sulfide electrolytes with a polymer. They find that the cells last longer.\n"
            "- The authors dope a garnet electrolyte with tantalum. They find that the cells survive 500 cycles.",
            "changing the electrolyte can lengthen the life of a cell.",
        ),
    ],
)

WRITER = (
    "You write a literature survey in clear academic English. Say only what the notes say, in your own words. "
    "End every sentence with the numbers of the notes that it rests on, like [2] or [1][3]. "
    "Write running prose, with no heading and no list."
)
COMPOSE = 'Notes for a survey on "{topic}":\n{notes}\n\n{task}'
SECTION = (
    'Write the section "{heading}" in about {words} words. Open with what these papers share, then compare their '
    "approaches and findings: where they agree, and where they differ. Describe each paper once."
)
REWRITE_SECTION = 'The section "{heading}" now reads:\n{text}\n\nWrite it again, and do this: {instruction}'
FRAMES = {
    "introduction": "In three to five sentences, introduce the survey: what the problem is, and why it is hard.",
    "problems": "In one paragraph, set out the problems that these papers leave open or only partly solve.",
    "conclusion": "In three to five sentences, conclude the survey: what the work shows as a whole. Name no authors.",
    "abstract": "In two or three sentences, give the survey's main findings for its abstract. Name no authors.",
}
REWRITE_SENTENCE = (
    "Source:\n{source}\n\nSentence: {sentence}\n\n"
    "The source does not bear this sentence out. Write it again so that it says only what the source says. "
    "Reply with the sentence alone."
)
TRANSLATE = (
    "Translate the user's text, which is from a literature survey, into {language}. "
    "Keep names and numbers as they are. Reply with the translation alone."
)
