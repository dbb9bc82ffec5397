"""`python -m minigraph` is the `minigraph` command."""

import sys

from minigraph.tools.cli import main

if __name__ == "__main__":
    sys.exit(main())
