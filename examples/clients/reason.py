"""A vote on a problem: `python reason.py URL PROBLEM`."""

import sys

from gradio_client import Client

url, problem = sys.argv[1:]
result = Client(url).predict(problem, n=8, api_name="/reason")
print(result["answer"], result["verdict"], sep="\n")
