import io

from ..models import Content
from .layout import Heading, Paragraph, Style, Table, blocks

COLUMN_INCHES = (1.2, 0.55, 2.15, 2.1)
TABLE_POINTS = 9
HANGING_INCHES = 0.35


def docx(survey: Content) -> bytes:
    from docx import Document
    from docx.shared import Inches, Pt

    document = Document()
    properties = document.core_properties
    properties.title, properties.author, properties.comments = survey.title[:255], "", ""
    if not survey.fragment:
        document.add_heading(survey.title, 0)
    for block in blocks(survey, Style()):
        match block:
            case Heading(text, level):
                document.add_heading(text, level)
            case Paragraph(text):
                document.add_paragraph(text)
            case Table(head, rows):
                table = document.add_table(0, 0, "Light List")
                table.autofit = False
                for inches in COLUMN_INCHES:
                    table.add_column(Inches(inches))
                for row in [head, *rows]:
                    for cell, text in zip(table.add_row().cells, row, strict=True):
                        cell.paragraphs[0].add_run(text).font.size = Pt(TABLE_POINTS)
    document.add_heading(survey.labels.references, 1)
    for reference in survey.references:
        layout = document.add_paragraph(f"[{reference.n}]\t{reference.entry}").paragraph_format
        layout.left_indent, layout.first_line_indent = Inches(HANGING_INCHES), Inches(-HANGING_INCHES)
    document.add_paragraph().add_run(str(survey.count())).italic = True
    document.save(file := io.BytesIO())
    return file.getvalue()
