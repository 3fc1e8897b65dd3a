"""An answer from a document, printed as it grows: `python ask.py URL QUESTION DOCUMENT`."""

import sys

from gradio_client import Client, handle_file

url, question, document = sys.argv[1:]
job = Client(url).submit(question, docs=[handle_file(document)], api_name="/ask")
for update in job:
    print(update["answer"], end="\r", file=sys.stderr)
answer = job.result()
print(answer["markdown"], *(f"[{source['n']}] {source['location']}" for source in answer["sources"]), sep="\n")
