"""A survey as the page shows it: the draft, and beside it how the work goes."""

from functools import partial
from html import escape
from itertools import groupby

from ..runs import Snapshot
from ..survey.export.layout import Block, Heading, Paragraph, Style, Table, blocks, markers
from ..survey.models import Claim, Section
from ..survey.result import Survey
from .markup import citation_buttons, fold, link

SIGNS = {"planned": "○", "writing": "◐", "done": "●"}


def draw(survey: Survey, run: Snapshot) -> str:
    if not (survey.sections or survey.keywords):
        return ""
    outlined = run.params.get("outline_only") and run.state == "done"
    main = _outline(survey) if outlined else _draft(survey, run)
    return f'<div class="survey"><article class="prose">{main}</article><aside>{_side(survey, run)}</aside></div>'


def _draft(survey: Survey, run: Snapshot) -> str:
    cite = partial(_cite, run.id, run.state == "done")
    written = survey.model_copy(update={"sections": [s for s in survey.sections if s.text or s.state != "planned"]})
    parts = [f"<h1>{escape(survey.title)}</h1>"] * (not survey.fragment)
    parts += map(_block, blocks(written, Style(escape, cite, space="", flags=False)))
    if survey.references:
        entries = (f"<li>{escape(r.entry.removesuffix(r.location))}{link(r.location)}</li>" for r in survey.references)
        parts += [f'<h2>{escape(survey.labels.references)}</h2><ol class="references">{"".join(entries)}</ol>']
    return "".join(parts)


def _outline(survey: Survey) -> str:
    papers, parts = {paper.key: paper for paper in survey.papers}, [f"<h1>{escape(survey.title)}</h1>"]
    for section in (section for section in survey.sections if section.kind == "body"):
        items = "".join(fold(escape(papers[key].title), _abstract(papers[key].abstract)) for key in section.papers)
        parts += [_block(Heading(escape(section.heading), section.level, section.kind)), items]
    return "".join(parts)


def _abstract(text: str) -> str:
    return f'<p class="passage">{escape(text)}</p>'


def _cite(run_id: str, checked: bool, index: int, claim: Claim) -> str:
    if index < 0:
        return f" {markers(index, claim)}"
    pages = {n: excerpt.page for n in claim.sources if (excerpt := claim.excerpt(n)) and excerpt.page}
    return citation_buttons(claim, run_id, index, checked and bool(claim.sources), pages)


def _block(block: Block) -> str:
    match block:
        case Heading(text, level):
            return f"<h{level + 1}>{text}</h{level + 1}>"
        case Paragraph(text):
            return f"<p>{text}</p>"
        case Table(head, rows):
            top = "".join(f"<th>{cell}</th>" for cell in head)
            body = "".join(f"<tr>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>" for row in rows)
            return f'<div class="scroll"><table><thead><tr>{top}</tr></thead><tbody>{body}</tbody></table></div>'


def _side(survey: Survey, run: Snapshot) -> str:
    running = run.state == "running"
    facts = (
        {"Done": survey.done, "Next": survey.next}
        if running or not survey.references
        else {"Checks": str(survey.tally)}
    )
    facts["Keywords"] = "; ".join(survey.keywords)
    parts = [f"<h3>{name}</h3><p>{escape(text)}</p>" for name, text in facts.items() if text]
    if survey.sections:
        parts.append(f'<h3>Outline</h3><ul class="outline">{"".join(map(_progress, survey.sections))}</ul>')
    if survey.papers:
        titles = "".join(f"<li>{escape(paper.title)}</li>" for paper in survey.papers)
        parts.append(fold(f"Papers found ({len(survey.papers)})", f"<ul>{titles}</ul>", opened=running))
    if survey.left_out:
        parts.append(fold(f"Left out ({sum(survey.left_out_counts.values()):,})", _left_out(survey)))
    return "".join(parts)


def _progress(section: Section) -> str:
    sign = f'<span role="img" aria-label="{section.state}">{SIGNS[section.state]}</span>'
    return f'<li class="level-{section.level}">{sign} {escape(section.heading)}</li>'


def _left_out(survey: Survey) -> str:
    reasons, parts = list(dict.fromkeys(paper.reason for paper in survey.left_out)), []
    for reason, papers in groupby(sorted(survey.left_out, key=lambda p: reasons.index(p.reason)), lambda p: p.reason):
        items = "".join(f"<li>{escape(paper.title)} <code>[{escape(paper.key)}]</code></li>" for paper in papers)
        parts.append(fold(f"{escape(reason)} ({survey.left_out_counts[reason]:,})", f"<ul>{items}</ul>"))
    return "".join(parts)
