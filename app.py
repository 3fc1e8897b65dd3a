"""The entry point for a Hugging Face Space, and the same as `studiolo serve` anywhere else."""

import sys

if __name__ == "__main__":  # vLLM's child processes import this file again.
    from components.cli import main

    main(["serve", *sys.argv[1:]])
