"""The bundle's entry point. Unlike api/__main__.py, it has no neighbours to import by mistake."""

import sys

from mapfold.cli import main

sys.exit(main())
