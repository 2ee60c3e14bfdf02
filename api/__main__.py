"""`python -m mapfold`."""

import sys

from mapfold.cli import main

if __name__ == "__main__":
    sys.exit(main())
