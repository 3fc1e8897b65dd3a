import gradio as gr
from gradio_client import Client
from gradio_client.utils import apply_diff
from hypothesis import given, settings
from hypothesis import strategies as st

from components.ui import patches
from tests.support import free_port

VALUES = st.recursive(
    st.none() | st.integers(2, 4) | st.text("ab", max_size=3),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from("xyz"), inner),
    max_leaves=12,
)


@given(VALUES, VALUES)
@settings(derandomize=True, max_examples=300, deadline=None)
def test_a_patch_turns_the_old_value_into_the_new(old, new):
    assert apply_diff(old, patches.diff(old, new)) == new


def test_growing_text_is_sent_as_its_growth():
    assert patches.diff({"a": ["The"]}, {"a": ["The cat"]}) == [["append", ["a", 0], " cat"]]


def test_a_client_follows_a_list_that_shrinks_inside_a_list():
    states = [{"sections": [["a", "b", "c"], ["d", "e"]]}, {"sections": [["a"], ["d"]]}, {"sections": [["a", "f"]]}]

    def stream() -> dict:
        yield from states

    patches.install()
    with gr.Blocks(analytics_enabled=False) as page:
        gr.api(stream, api_name="stream")
    _, url, _ = page.launch(server_port=free_port(), prevent_thread_lock=True, quiet=True, ssr_mode=False)
    try:
        job = Client(url, verbose=False, analytics_enabled=False).submit(api_name="/stream")
        job.result(timeout=60)
        assert job.outputs() == states
    finally:
        page.close(verbose=False)
