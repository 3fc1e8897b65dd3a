import sqlite3
import threading
from contextlib import closing

import pytest

from components.errors import UserError
from components.store import MIGRATIONS, Store


@pytest.fixture
def store(tmp_path):
    with closing(Store(tmp_path)) as store:
        yield store


async def test_what_was_written_is_there_on_reopening(store, tmp_path):
    await store.execute("CREATE TABLE notes (text)")
    assert await store.execute("INSERT INTO notes VALUES (?)", "灯塔") == 1
    with closing(Store(tmp_path)) as again:
        assert [row["text"] for row in await again.query("SELECT text FROM notes")] == ["灯塔"]


async def test_a_failed_write_saves_nothing(store):
    def half(db):
        db.execute("INSERT INTO notes VALUES ('half')")
        raise KeyError

    await store.execute("CREATE TABLE notes (text)")
    with pytest.raises(KeyError):
        await store.write(half)
    assert await store.query("SELECT * FROM notes") == []


async def test_a_new_store_waits_for_another_that_is_setting_it_up(tmp_path):
    with closing(sqlite3.connect(tmp_path / "studiolo.db", check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        threading.Timer(0.1, other.commit).start()
        with closing(Store(tmp_path)) as store:
            assert await store.query("SELECT * FROM runs") == []


async def test_an_older_store_gets_only_the_migrations_that_it_lacks(store, tmp_path, monkeypatch):
    monkeypatch.setattr("components.store.MIGRATIONS", [*MIGRATIONS, "CREATE TABLE notes (text)"])
    with closing(Store(tmp_path)) as newer:
        assert await newer.query("SELECT * FROM notes") == []


def test_a_store_from_a_newer_version_is_refused_and_left_alone(tmp_path):
    with closing(sqlite3.connect(tmp_path / "studiolo.db")) as db:
        db.execute("PRAGMA user_version = 999")
        with pytest.raises(UserError, match="newer Studiolo"):
            Store(tmp_path)
        assert db.execute("PRAGMA user_version").fetchone() == (999,)


def test_an_unusable_folder_is_explained(tmp_path):
    (tmp_path / "studiolo.db").write_text("Not a database, whatever its name says. " * 10)
    for folder in (tmp_path, tmp_path / "studiolo.db"):
        with pytest.raises(UserError, match="choose another with --data-dir"):
            Store(folder)
