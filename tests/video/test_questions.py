import pytest

from components.errors import ModelError
from components.reasoning.pipeline import REASON
from components.video import attempts
from components.video.pipeline import RECALL, VIDEO
from components.video.question_prompt import TURNS
from tests.scripted import prompt_text
from tests.video import watcher
from tests.video.clips import colour_of, write_subtitles
from tests.video.watcher import asked

WALLS = [("red", 3), ("blue", 3), ("green", 3), ("blue", 3)]


@pytest.fixture
def small(model):
    """Name it before `ask`, which chooses the models."""
    model.name = "tiny-135M"


@pytest.fixture
def ask(perform, clip, tmp_path):
    cues = [(1, "The ferry leaves at 10:30"), (3, "from the north pier."), (8, "Tickets cost five euros.")]
    memory = perform(VIDEO, file=clip(*WALLS), subtitles=write_subtitles(tmp_path / "a.srt", *cues))
    return lambda *questions, **options: perform(RECALL, after=memory.run, ask=questions, **options).answers[-1]


def answering(model, text):
    model.reply = lambda request: text if "Question:" in prompt_text(request) else watcher.reply(request)


@pytest.mark.parametrize(
    ("question", "times", "answer"),
    [
        ("When does the blue wall appear?", [3, 9], "At 0:03: A blue wall. Also at 0:09."),
        ("When is the blue wall last seen?", [9, 3], "At 0:09: A blue wall. Also at 0:03."),
        ("When does the speaker mention tickets?", [8], "At 0:08: “Tickets cost five euros.”"),
        ("How many times is the blue wall shown?", [3, 9], "Twice: at 0:03 and 0:09."),
        ("How often does someone say ticket?", [8], "Once: at 0:08."),
        ("How many times is the blue wall shown in the first 8 seconds?", [3], "Once: at 0:03."),
        ("How many times is the blue wall shown in the last 4 seconds?", [9], "Once: at 0:09."),
        ("When does the blue wall appear after 0:07?", [9], "At 0:09: A blue wall."),
        ("When does the green wall appear before 0:05?", [], "That was not seen or heard in the video."),
        ("How often does the ferry leave?", [1], "At 0:01: “The ferry leaves at 10:30 from the north pier.”"),
        ("Did a green wall appear?", [6], "At 0:06: A green wall."),
        ("How long is this video?", [12], "It ends at 0:12."),
        ("What happens at 5:00?", [], "That was not seen or heard in the video."),
        ("What is there at 0:06?", [6], "A green wall. (At 0:06)"),
        ("What do tickets cost?", [8], "At 0:08: “Tickets cost five euros.”"),
        ("When does the yellow wall appear?", [], "That was not seen or heard in the video."),
        ("What colour is the elephant?", [], "That was not seen or heard in the video."),
        ("How many times does a dog come in?", [], "That was not seen or heard in the video."),
    ],
)
def test_an_answer_cites_times_or_says_that_it_was_not_seen(ask, question, times, answer):
    reply = ask(question)
    assert (reply.times, reply.answer) == (times, answer)


def test_when_may_ask_for_a_time_that_is_said(perform, clip, tmp_path):
    subtitles = write_subtitles(tmp_path / "a.srt", (0, "Now to the ferry."), (6, "The ferry will arrive at noon."))
    questions = ["When does the ferry arrive?", "When is the ferry mentioned?"]
    memory = perform(VIDEO, file=clip(("red", 9)), subtitles=subtitles, ask=questions)
    assert [reply.times for reply in memory.answers] == [[6], [0, 6]]


def test_a_time_that_is_said_is_not_taken_for_one_in_the_video(perform, clip, tmp_path):
    subtitles = write_subtitles(tmp_path / "a.srt", (1, "The cook stirs the sauce after 5 seconds."))
    memory = perform(VIDEO, file=clip(*WALLS), subtitles=subtitles, ask=["Who stirs the sauce after 5 seconds?"])
    assert memory.answers[0].times == [1]


def test_a_later_question_watches_nothing_again(ask, model, tmp_path):
    (tmp_path / "clip.mp4").unlink()
    model.requests.clear()
    assert ask("When is the wall green?").times == [6]
    assert model.requests == []


def test_what_no_note_holds_is_looked_for_in_the_stored_frames(ask, model):
    def reply(request):
        if request.images:
            has_cat = colour_of(request.images[0]) == "green"
            return ("Yes" if has_cat else "No") if request.regex else "The cat is asleep."
        return watcher.reply(request)

    model.reply = reply
    assert ask("When does the cat appear?").times == [6]
    assert ask("What is the cat doing?").answer == "The cat is asleep. (At 0:06)"


def test_no_frame_is_looked_at_again_if_its_note_tells(ask, model):
    model.requests.clear()
    assert ask("What is on the green wall?").times == [6]
    assert not any(request.images for request in model.requests)


def test_the_best_frame_is_looked_at_again_if_its_note_does_not_tell(small, ask, model):
    model.requests.clear()
    model.reply = lambda request: "A clock." if request.images else "A poster."
    assert ask("What is on the green wall?").answer == "At 0:06: A clock."
    assert [colour_of(image) for request in model.requests for image in request.images] == ["green"]


def test_a_model_that_finds_nothing_in_the_notes_cites_no_time(ask, model):
    answering(model, "Not seen.")
    assert ask("Who sells tickets?").times == []


def test_a_time_that_the_model_made_up_is_left_out_and_one_that_was_said_stays(ask, model):
    answering(model, "At 7:45, we hear that it leaves at 10:30 [0:59-1:00].")
    quote = "At 0:01: “The ferry leaves at 10:30 from the north pier.”"
    assert ask("Where does the ferry leave?").answer == f"We hear that it leaves at 10:30. ({quote})"


def test_a_small_models_unfounded_answer_gives_way_to_the_note(small, ask, model):
    answering(model, "They cost nine dollars.")
    assert ask("What do tickets cost?").answer == "At 0:08: “Tickets cost five euros.”"


def test_a_follow_up_is_about_the_last_answers_moment(ask):
    assert ask("When is the wall green?", "How big is it?").times == [6]


def test_the_history_is_bounded_and_can_be_switched_off(ask, model):
    ask(*[f"What do {count} tickets cost?" for count in range(TURNS + 3)])
    prompt = prompt_text(model.requests[-1])
    assert prompt.startswith("The memory of a video:\n[0:00-0:12] Walls in red, blue, green.")
    assert (prompt.count("Q: "), "Q: What do 1 " in prompt, "Q: What do 7 " in prompt) == (TURNS, False, True)
    ask("What do tickets cost?", history=False)
    assert "Q: " not in prompt_text(model.requests[-1])


@pytest.mark.parametrize("context", [512, 2048])
def test_every_prompt_fits_however_much_is_said(perform, model, clip, tmp_path, context):
    model.context = context
    model.reply = lambda request: watcher.reply(request) + " And so on" * 900 * (not request.images)
    cues = [(second, f"Item {second} is" + " very" * 300 + " good.") for second in range(0, 60, 2)]
    subtitles = write_subtitles(tmp_path / "a.srt", *cues)
    memory = perform(VIDEO, file=clip(("red", 60)), subtitles=subtitles, ask=["What is item 2? " * 30] * 3)
    assert memory.answers[0].times[0] == 2
    assert max(len(prompt_text(r).split()) + r.sampling.max_tokens for r in model.requests) <= context


def test_questions_of_any_length_share_the_memory_as_their_prefix(perform, model, clip):
    model.context = 512
    model.reply = lambda request: watcher.reply(request) + " And so on." * 80 * (not request.images)
    memory = perform(VIDEO, file=clip(*WALLS))
    perform(RECALL, after=memory.run, ask=["What is on the green wall?", "What is on the red wall, " * 15 + "sir?"])
    first, second = (prompt_text(request).splitlines()[1] for request in asked(model, "Question:")[:2])
    assert first == second
    assert len(first) < len(memory.long_term[0].line)


def test_a_question_that_no_note_matches_loads_no_text_model(small, ask, runtime, planner):
    runtime.wait(runtime.manager.unload("chat"))
    planner.events.clear()
    assert ask("Why did the elephant sneeze?").times == []
    assert "load tiny-135M" not in planner.events


def test_a_summary_that_was_compressed_away_is_still_found(perform, model, clip):
    def reply(request):
        first_chunk = "Notes on one part" in prompt_text(request) and "red" in prompt_text(request)
        return "A heron lands." if first_chunk else watcher.reply(request)

    model.reply = reply
    file = clip(("red", 2), ("blue", 14), ("green", 2), ("blue", 2))
    memory = perform(VIDEO, file=file, ask=["What does the heron do?"])
    assert "heron" not in memory.long_term[0].text
    assert (memory.answers[0].answer, memory.answers[0].times) == ("A heron lands. (At 0:00)", [0])
    assert "Earlier parts that may matter:\n[0:00-0:16] A heron lands." in prompt_text(model.requests[-1])


def test_a_count_uses_the_episodes_that_were_watched_for(perform, model, clip):
    memory = perform(VIDEO, file=clip(*WALLS), watch=["a blue wall"], ask=["How many times does the blue wall appear?"])
    assert (memory.answers[0].times, len(asked(model, "Does "))) == ([3, 9], 2)


def test_a_saved_memory_can_be_watched_for_something_new(perform, clip):
    first = perform(VIDEO, file=clip(*WALLS))
    later = perform(RECALL, after=first.run, watch=["a blue wall"])
    assert (watcher.spans(later.alerts), later.episodes) == ([(3, 6), (9, 12)], {"a blue wall": 2})


def test_a_count_during_which_the_model_failed_is_not_kept(ask, model, monkeypatch):
    def fail(_request):
        raise ModelError("The engine stopped.")

    monkeypatch.setattr(attempts, "FIRST_WAIT", 0)
    model.reply = fail
    assert ask("How many times is something green shown?").times == []
    model.reply = watcher.reply
    assert ask("How many times is something green shown?").times == [6]


def test_only_the_owners_video_can_be_asked_about(finish, clip):
    video, other = finish(VIDEO, file=clip(("red", 1))), finish(REASON, problem="1 + 1?", n=1)
    question = finish(RECALL, after=video.id, ask=["When is it red?"])
    assert finish(RECALL, after=question.id, ask=["Why?"]).result["run"] == video.id
    assert "There is no run" in finish(RECALL, "stranger", after=video.id, ask=["Why?"]).error
    assert "holds no video's memory" in finish(RECALL, after=other.id, ask=["Why?"]).error
