import io

import pytest

from components.runs import LOCAL_OWNER
from components.video import live
from components.video.models import Memory
from components.video.pipeline import RECALL, VIDEO
from tests.video.clips import plain
from tests.video.watcher import asked, wait_until


class Feed:
    """A live run, and a camera whose clock the test sets."""

    def __init__(self, runtime, monkeypatch):
        self.runtime, self.now = runtime, 0.0
        monkeypatch.setattr(live.Inbox, "elapsed", property(lambda _: self.now))
        self.id = runtime.wait(runtime.runs.start(VIDEO, VIDEO.params(live=True, watch=["a red wall"]), LOCAL_OWNER))
        self.inbox = wait_until(lambda: live.INBOXES.get(self.id))

    def send(self, time, colour):
        plain(colour).save(jpeg := io.BytesIO(), "JPEG")
        self.now = float(time)
        self.runtime.wait(self.inbox.put(jpeg.getvalue()))

    def show(self, *frames):
        for time, colour in frames:
            self.send(time, colour)
            wait_until(
                lambda time=time: (
                    (memory := self.memory()).frames_seen and memory.duration == time and memory.timeline[-1].text
                )
            )

    def memory(self):
        return Memory(**self.runtime.wait(self.runtime.runs.snapshot(self.id, LOCAL_OWNER)).result)

    def close(self):
        self.runtime.wait(self.inbox.close())
        return self.runtime.wait(self.runtime.runs.snapshot(self.id, LOCAL_OWNER, after=60))


@pytest.fixture
def feed(runtime, monkeypatch):
    return Feed(runtime, monkeypatch)


def test_a_camera_fills_the_same_memory_and_alerts_as_it_happens(feed, perform):
    feed.show((0, "blue"), (2, "red"), (5, "red"))
    assert [(alert.start, alert.end) for alert in feed.memory().alerts] == [(2, 5)]
    assert perform(RECALL, after=feed.id, ask=["What is there now?"]).answers[0].answer == "A red wall. (At 0:02)"
    feed.show((9, "blue"), (17, "blue"))
    wait_until(lambda: feed.memory().mid_term)
    run = feed.close()
    assert (run.state, run.notices, run.result["summary"]) == ("done", [], "Walls in blue, red.")
    assert run.result["alerts"] == [{"condition": "a red wall", "start": 2, "end": 9}]


def test_a_slow_model_gets_only_the_newest_frame_and_the_rest_are_counted(feed, model):
    model.go.on = False
    feed.send(0, "blue")
    wait_until(lambda: asked(model, "Describe"))
    for second in range(1, 100):
        feed.send(second, "green" if second < 99 else "yellow")
    model.go.on = True
    run = feed.close()
    assert [(entry["start"], entry["text"]) for entry in run.result["timeline"]] == [
        (0, "A blue wall."),
        (99, "A yellow wall."),
    ]
    assert run.notices == ["98 of 100 frames dropped, because the model was slower than the camera."]


def test_a_standing_question_can_be_added_while_it_runs(feed, perform):
    feed.show((0, "blue"))
    perform(RECALL, after=feed.id, ask=["Tell me when a green wall appears"])
    feed.show((3, "green"), (6, "blue"))
    assert feed.close().result["episodes"] == {"a red wall": 0, "a green wall appears": 1}


def test_a_standing_question_that_already_holds_alerts_though_nothing_moves(feed, perform):
    feed.show((0, "blue"))
    perform(RECALL, after=feed.id, ask=["Tell me if there is a blue wall"])
    feed.show((3, "blue"))
    assert [(alert.start, alert.end) for alert in feed.memory().alerts] == [(0, 3)]


def test_a_standing_question_that_came_late_does_not_hide_what_went_before(feed, perform):
    def times(question):
        return perform(RECALL, after=feed.id, ask=[question]).answers[0].times

    feed.show((0, "green"), (3, "blue"))
    perform(RECALL, after=feed.id, ask=["Tell me when a green wall appears", "Watch for a yellow wall"])
    feed.show((6, "green"), (9, "blue"))
    assert times("When does the green wall appear?") == times("How many times does a green wall appear?") == [0, 6]
    assert feed.close().result["episodes"] == {"a red wall": 0, "a green wall appears": 1, "a yellow wall": 0}
    assert times("How many times does a green wall appear?") == [0, 6]


def test_a_standing_question_in_other_words_is_not_watched_twice(feed, perform):
    feed.show((0, "blue"))
    perform(RECALL, after=feed.id, ask=["Tell me when the red wall appears"])
    feed.show((3, "red"))
    assert feed.close().result["episodes"] == {"a red wall": 1}


def test_a_camera_promises_no_alert_for_what_is_said(feed, finish, monkeypatch):
    feed.show((0, "blue"))
    assert finish(RECALL, after=feed.id, ask=["Tell me when someone says hello"]).error == live.NO_SOUND
    monkeypatch.setattr(live, "PATIENCE", 0.01)
    assert finish(VIDEO, live=True, watch=["someone says hello"]).notices == [live.NO_SOUND]


def test_a_stopped_camera_run_is_summed_up_by_resuming(feed, runtime, resume, model):
    feed.show((0, "blue"), (2, "red"), (5, "red"))
    runtime.wait(runtime.runs.stop(feed.id, LOCAL_OWNER))
    assert feed.id not in live.INBOXES
    memory = Memory(**resume(feed.id).result)
    assert (memory.summary, memory.duration, memory.frames_sampled) == ("Walls in blue, red.", 5, 3)
    assert (len(memory.alerts), len(asked(model, "Describe"))) == (1, 2)


def test_a_camera_that_falls_silent_ends_its_run(feed, runtime, monkeypatch):
    monkeypatch.setattr(live, "PATIENCE", 0.01)
    feed.send(0, "blue")
    assert runtime.wait(runtime.runs.snapshot(feed.id, LOCAL_OWNER, after=60)).result["summary"] == "A blue wall."


def test_a_camera_that_sends_no_picture_says_so(feed, runtime):
    runtime.wait(feed.inbox.put(b"no picture"))
    assert "No picture came from the camera" in feed.close().error
