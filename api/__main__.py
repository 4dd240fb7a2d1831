"""`python -m gsf_gym` is the `gsf` command."""

import sys

from gsf_gym.cli import main

if __name__ == "__main__":
    sys.exit(main())
