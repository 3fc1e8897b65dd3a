import json


def trace(answer):
    return f"<think>Let me see.</think>\n\nIt is \\boxed{{{answer}}}."


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def read_rows(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]
