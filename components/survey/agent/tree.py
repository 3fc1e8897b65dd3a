"""The survey as the agent addresses it: a node at each position, such as `section-2/subsection-1`."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from pydantic import AliasChoices, BaseModel, Field

from ...evidence.blocks import as_title, one_line
from ..draft import Part
from ..frame import around

LEVELS = ("section", "subsection", "subsubsection")
SHOWN = 50  # Characters of a written node.
MOST_CHILDREN = 20


class _Planned(BaseModel):
    title: str = ""
    plan: str = ""
    children: list["_Planned"] = Field(
        default=[], max_length=MOST_CHILDREN, validation_alias=AliasChoices("subsections", "subsubsections")
    )


class _Plan(BaseModel):
    title: str = ""
    abstract: _Planned | str = ""
    introduction: _Planned | str = ""
    sections: list[_Planned] = Field(min_length=1, max_length=MOST_CHILDREN)
    conclusion: _Planned | str = ""


@dataclass
class Node:
    part: Part
    plan: str
    written: str = ""


@dataclass
class Tree:
    title: str = ""
    nodes: dict[str, Node] = field(default_factory=dict)
    parts: list[Part] = field(default_factory=list)

    @classmethod
    def planned(cls, content: Any) -> "Tree":
        """Raises ValueError if the content is no plan."""
        plan = _Plan.model_validate_json(content) if isinstance(content, str) else _Plan.model_validate(content)
        themes = dict(_nodes(plan.sections, "", 1))
        parts = around([node.part for node in themes.values()])
        frame = {part.kind: part for part in parts}

        def node(kind: Any) -> dict[str, Node]:
            given = getattr(plan, kind)
            return {kind: Node(frame[kind], given if isinstance(given, str) else given.plan)}

        return cls(as_title(plan.title), node("abstract") | node("introduction") | themes | node("conclusion"), parts)

    @property
    def unwritten(self) -> list[str]:
        return [position for position, node in self.nodes.items() if not node.written]

    def __str__(self) -> str:
        lines = [f"Title: {self.title}"]
        for position, node in self.nodes.items():
            state = f"[OK] {one_line(node.written)[:SHOWN]}" if node.written else f"[PLAN] {one_line(node.plan)}"
            lines.append(f"{position} {node.part.heading}: {state}")
        return "\n".join(lines)


def _nodes(siblings: list[_Planned], above: str, level: int) -> Iterator[tuple[str, Node]]:
    for number, planned in enumerate(siblings if level <= len(LEVELS) else [], 1):
        position = f"{above}{LEVELS[level - 1]}-{number}"
        heading = as_title(planned.title or planned.plan) or f"Part {number}"
        yield position, Node(Part(heading, level=level), planned.plan)
        yield from _nodes(planned.children, f"{position}/", level + 1)
