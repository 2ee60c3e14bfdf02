"""The bundle's entry point. Unlike api/__main__.py, it has no neighbours to import by mistake."""

import sys

if sys.argv[1:] == ["--self-check"]:
    from tour import main
else:
    from mapfold.cli import main

sys.exit(main())
