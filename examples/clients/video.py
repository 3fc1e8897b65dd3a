"""A question about a video: `python video.py URL VIDEO QUESTION`."""

import sys

from gradio_client import Client, handle_file

url, video, question = sys.argv[1:]
memory = Client(url).predict(handle_file(video), ask=[question], api_name="/video")
print(memory["summary"], *(f"{one['answer']} {one['times']}" for one in memory["answers"]), sep="\n")
