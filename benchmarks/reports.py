"""Thirty PDF reports that differ only in their figures and in whose they are, and a question on each."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Literal

from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import Flowable, PageBreak, Paragraph, SimpleDocTemplate, Table

Naming = Literal["heading", "first page", "file name"]  # The one place that says whose report it is.

COMPANIES = ["Alder Freight", "Alder Foods", "Brightwater", "Corvid Labs", "Dunmore Steel"]
REGIONS = ["North", "South", "Coastal"]
YEARS = [2023, 2024]
SECTIONS = {
    "Finances": ["Revenue", "Operating costs", "Net profit", "Capital spending"],
    "People": ["Employees", "New hires", "Training hours", "Sick days"],
    "Operations": ["Orders shipped", "Late deliveries", "Customer complaints", "Warehouses"],
    "Environment": ["Electricity used", "Water used", "Waste recycled", "Carbon emissions"],
}
INTRODUCTION = (
    "Contents: Revenue and Net Profit, Employees, Operations, Environment. The figures have not been audited."
)
REMARK = "The table sets the year beside the one before. Management considers the results to be in line with the plan."
QUESTIONS = [
    "What figure did {company} report for {measure} in the {region} region in {year}?",
    "{measure} at {company} {region}, {year}",
    "In the {year} report of {company}'s {region} division, what is given for {measure}?",
]


@dataclass(frozen=True)
class Report:
    path: Path
    question: str
    location: str


def write_reports(folder: Path, naming: Naming, seed: int = 0) -> Iterator[Report]:
    chance = random.Random(seed)
    for number, (company, region, year) in enumerate(product(COMPANIES, REGIONS, YEARS), 1):
        whose = f"{company} {region} {year}"
        path = folder / f"{whose.lower().replace(' ', '_') if naming == 'file name' else f'scan{number:04}'}.pdf"
        heading = f"Annual report: {whose}" if naming == "heading" else "Annual report"
        scope = f"This report covers the {region} region of {company} in {year}." if naming == "first page" else ""
        SimpleDocTemplate(str(path)).build(list(_pages(heading, scope, year, chance)))
        page, measures = chance.choice(list(enumerate(SECTIONS.values(), 2)))
        question = chance.choice(QUESTIONS).format(
            company=company, region=region, year=year, measure=chance.choice(measures).lower()
        )
        yield Report(path, question, f"{path.name}, page {page}")


def _pages(heading: str, scope: str, year: int, chance: random.Random) -> Iterator[Flowable]:
    styles = getSampleStyleSheet()
    yield from [Paragraph(heading, styles["Title"]), Paragraph(f"{scope} {INTRODUCTION}")]
    for section, measures in SECTIONS.items():
        # One table names its years, so that the next year's report holds the year that is asked for too.
        header = [str(year), str(year - 1)] if section == "Finances" else ["This year", "Last year"]
        rows = [[measure, *(f"{chance.randint(100, 90_000):,}" for _ in header)] for measure in measures]
        yield from [PageBreak(), Paragraph(section, styles["Heading2"]), Paragraph(REMARK)]
        yield Table([["Measure", *header], *rows], colWidths=130)
