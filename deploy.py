"""Upload the tracked files to a Hugging Face Space, and nothing else: no data, secret or environment."""

import argparse
import subprocess
from pathlib import Path

from huggingface_hub import CommitOperation, CommitOperationAdd, CommitOperationDelete, HfApi

KEPT = {".gitattributes"}  # The hub's own.


def deploy(space: str, checkout: Path, hub: HfApi) -> str:
    """A new Space is private. Files that are no longer tracked are removed from it."""
    listing = subprocess.run(["git", "ls-files", "-z"], cwd=checkout, check=True, stdout=subprocess.PIPE, text=True)
    tracked = [name for name in listing.stdout.split("\0") if (checkout / name).is_file()]
    url = hub.create_repo(space, repo_type="space", space_sdk="gradio", private=True, exist_ok=True)
    stale = set(hub.list_repo_files(space, repo_type="space")) - {*tracked, *KEPT}
    operations: list[CommitOperation] = [
        *(CommitOperationAdd(name, checkout / name) for name in tracked if not (checkout / name).is_symlink()),
        *map(CommitOperationDelete, sorted(stale)),
    ]
    hub.create_commit(space, operations, repo_type="space", commit_message="Deploy Studiolo")
    return str(url)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("space", metavar="USER/NAME")
    print(deploy(parser.parse_args().space, Path(__file__).parent, HfApi()))
