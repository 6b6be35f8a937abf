"""Lets `python -m pathfair` stand for the `pathfair` command."""

from pathfair.cli import main

if __name__ == "__main__":
    main(prog_name="pathfair")
