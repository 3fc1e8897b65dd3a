"""Writes small PDFs, a list of text operations to a page."""


def text(words, y, x=72, size=10):
    return f"BT /F {size} Tf {x} {y} Td ({words}) Tj ET"


def lines(*contents, top=700):
    return [text(words, top - 12 * index) for index, words in enumerate(contents)]


def table(*rows):
    return [text(cell, 600 - 14 * y, 72 + 90 * x) for y, row in enumerate(rows) for x, cell in enumerate(row)]


def write_pdf(path, *pages, title=""):
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    font = "<</Font <</F <</Type/Font /Subtype/Type1 /BaseFont/Helvetica>> >> >>"
    objects = [
        "<</Type/Catalog /Pages 2 0 R>>",
        f"<</Type/Pages /Kids [{kids}] /Count {len(pages)} /MediaBox [0 0 800 800] /Resources {font}>>",
        f"<</Title ({title})>>",
    ]
    for stream in map("\n".join, pages):
        objects.append(f"<</Type/Page /Parent 2 0 R /Contents {len(objects) + 2} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    path.write_text(f"%PDF-1.4\n{body}trailer\n<</Root 1 0 R /Info 3 0 R>>\n%%EOF")
    return path
