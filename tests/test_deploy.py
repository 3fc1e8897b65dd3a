import subprocess
from unittest.mock import create_autospec

from huggingface_hub import CommitOperationAdd, HfApi

from deploy import deploy


def test_only_tracked_files_are_uploaded(tmp_path):
    for name in ("app.py", ".env", "studiolo.db"):
        (tmp_path / name).write_text("text")
    (tmp_path / "link").symlink_to(".env")
    for command in (["init", "-q"], ["add", "app.py", "link"]):
        subprocess.run(["git", *command], cwd=tmp_path, check=True)
    hub = create_autospec(HfApi, instance=True)
    hub.list_repo_files.return_value = [".gitattributes", "app.py", "old.py"]
    deploy("someone/desk", tmp_path, hub)
    operations = hub.create_commit.call_args.args[1]
    assert [(isinstance(one, CommitOperationAdd), one.path_in_repo) for one in operations] == [
        (True, "app.py"),
        (False, "old.py"),
    ]
