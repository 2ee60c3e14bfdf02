"""Finds what a bundle holds under the GPL, which would bind the whole bundle to its terms."""

from __future__ import annotations

import re
from importlib import metadata
from pathlib import Path

# A shared library does not state its licence. These are the ones that Python or Qt can bring.
_LIBRARY = re.compile(
    r"""(lib|_)?(readline|history|gdbm(_compat)?)\d*\.(.+\.)?(so|dll|pyd|dylib)\b
    | (lib)?Qt6?(Charts|DataVisualization|Graphs|Grpc|HttpServer|Lottie|NetworkAuth|QmlCompiler
        | Quick3D|QuickTimeline|VirtualKeyboard|WaylandCompositor)
    """,
    re.VERBOSE,
)
_GPL = re.compile(r"\bA?GPL|GNU (Affero )?General Public")
_LONGEST_NAME = 200  # Some packages put the whole text where the licence's name belongs.


def gpl_parts(folder: Path) -> list[str]:
    libraries = {path.name for path in folder.rglob("*") if _LIBRARY.match(path.name)}
    packages = map(metadata.PathDistribution, folder.rglob("*.dist-info"))
    return sorted(libraries | {package.name for package in packages if _is_gpl(package)})


def _is_gpl(package: metadata.Distribution) -> bool:
    """False if it offers another licence too, or an exception for the programs that it is in."""
    fields = package.metadata
    stated = fields.get_all("License-Expression") or [
        *(name for name in fields.get_all("License", []) if len(name) <= _LONGEST_NAME),
        *(line for line in fields.get_all("Classifier", []) if line.startswith("License ::")),
    ]
    if any("exception" in line.lower() for line in stated):
        return False
    return any(all(map(_GPL.search, line.split(" OR "))) for line in stated)
