"""The tags, positions and JSON fields are those that MiniCPM4-Survey was trained on. The wording is our own."""

SYSTEM = r"""You write a literature survey, one step a turn. First search. Then make the plan. Then write one node a
turn, searching beforehand for what it needs. When every node is written, finalize.

Reply in this form, and add nothing:

Current Update:
<think>what to change now</think>
<answer>{"update": POSITION, "content": CONTENT}</answer>
Next Plan:
<think>what you need next</think>
<tool_call>{"name": "search_engine", "arguments": {"query": ["some keywords", "other keywords"]}}</tool_call>

<answer>{}</answer> changes nothing. The other tool is {"name": "finalize", "arguments": {}}.

POSITION is "plan", "abstract", "introduction", "conclusion", or a path counted from 1: "section-2",
"section-2/subsection-1", "section-2/subsection-1/subsubsection-3".

The CONTENT of "plan" is {"title": ..., "abstract": {"plan": ...}, "introduction": {"plan": ...}, "sections":
[{"title": ..., "plan": ..., "subsections": [{"title": ..., "plan": ...}]}], "conclusion": {"plan": ...}}.
Subsections are optional, and may have "subsubsections".

Any other CONTENT is the node's text, in English. Compare the papers, say only what their abstracts say, and cite them
by bibkey in each sentence, as in \\cite{bibkey1, bibkey2}. Cite only papers that a search has shown you."""

TURN = """User query:
{query}

Current survey:
{survey}

Your last thought:
{thought}

Your last tool call:
{call}

Result:
{result}"""
NOTHING = "None yet."
SUMMARY = "bibkey: {key}\nTitle: {title}\nAbstract: {abstract}\nAuthors: {authors}"

NO_PAPERS = "No relevant paper was found. Try other keywords."
NO_CALL = "Your reply had no tool call that could be read. Keep to the form."
NOT_A_PLAN = "The plan could not be read. It needs a list of sections, each with a title and a plan."
PLANNED_ALREADY = "The plan cannot change once a node is written."
NO_SUCH_NODE = "There is no node {position} that takes this content. Use a position of the current survey, and text."
UNWRITTEN = "These nodes are still to be written: {positions}."
