"""`python -m mapfold`, and the script that the bundle's executables start with."""

import sys

from mapfold.cli import main

if __name__ == "__main__":
    sys.exit(main())
