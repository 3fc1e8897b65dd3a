"""A survey from a bibliography: `python survey.py URL TOPIC PAPERS`."""

import sys

from gradio_client import Client, handle_file

url, topic, papers = sys.argv[1:]
survey = Client(url).predict(topic, papers=[handle_file(papers)], length="short", api_name="/survey")
print(survey["markdown"])
