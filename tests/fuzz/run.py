"""Feed generated and damaged input to the parsers that mapfold has of its own.

    python -m tests.fuzz.run [--cases 20000] [--seed 0] [--kind KIND]...

Each kind has `generate(chance)`, which makes an input, and `judge(input)`, which returns "read" or
"refused". Any exception from it is a finding. A case that hangs ends the run with its traceback.
"""

import argparse
import faulthandler
import random
import sys
import traceback
from collections import Counter

from tests.fuzz import literals, messages, scripts

KINDS = {"literals": literals, "scripts": scripts, "messages": messages}
HANG_SECONDS = 60


def outcome(kind, seed):
    """The verdict on one case, or else a report of the finding."""
    case = KINDS[kind].generate(random.Random(f"{kind} {seed}"))
    faulthandler.dump_traceback_later(HANG_SECONDS, exit=True, file=sys.__stderr__)
    try:
        return KINDS[kind].judge(case)
    except Exception:  # noqa: BLE001 (Finding these is the purpose.)
        return f"--kind {kind} --seed {seed} --cases 1\n{case!r}\n{traceback.format_exc(-1)}"
    finally:
        faulthandler.cancel_dump_traceback_later()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=20_000, help="of each kind")
    parser.add_argument("--seed", type=int, default=0, help="of the first case")
    parser.add_argument("--kind", action="append", choices=KINDS)
    arguments = parser.parse_args()
    findings = 0
    for kind in arguments.kind or KINDS:
        counts = Counter()
        for seed in range(arguments.seed, arguments.seed + arguments.cases):
            if (verdict := outcome(kind, seed)) not in ("read", "refused"):
                print(verdict, flush=True)
                verdict = "findings"
            counts[verdict] += 1
        print(f"{kind}: {dict(counts)}", flush=True)
        findings += counts["findings"]
    return bool(findings)


if __name__ == "__main__":
    sys.exit(main())
