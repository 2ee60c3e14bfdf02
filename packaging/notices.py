"""The licences of all that the bundle holds."""

from __future__ import annotations

import json
import platform
import shutil
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path

import zlib_ng
from contents import Entry

from mapfold.gui.about import ICON_NOTICE, NOTICES_FILE, QT_NOTICE, credits

_TEXTS = Path(__file__).with_name("licences")
_ZLIB_NG_LICENCE = "zlib-ng/LICENSE.md"
# The wheels of these come without their licences' texts.
_UNSTATED = {
    QT_NOTICE: ("LGPL-3.0.txt", "GPL-3.0.txt"),
    "ICU, which Qt uses on Linux": ("ICU.txt",),
    ICON_NOTICE: ("Apache-2.0.txt",),
}


def packages_of(entries: list[Entry]) -> list[metadata.Distribution]:
    sources = {Path(source) for _, source, _ in entries if source}
    installed = metadata.distributions(
        path=list({*map(sysconfig.get_path, ("purelib", "platlib"))})
    )
    return [
        package
        for package in installed
        if any(Path(file.locate()) in sources for file in package.files or ())
    ]


def metadata_files(packages: list[metadata.Distribution]) -> list[Entry]:
    """The About box reads these, and keyring finds its backends through them."""
    return [
        (str(file), str(file.locate()), "DATA")
        for package in packages
        for file in package.files or ()
        # direct_url.json names the folder that the bundle was built in.
        if file.parts[0].endswith(".dist-info") and file.name != "direct_url.json"
    ]


def write(folder: Path, packages: list[metadata.Distribution], files: list[Entry]) -> None:
    python = Path(sys.base_prefix if sys.platform == "win32" else sysconfig.get_path("stdlib"))
    sections = [
        *(
            _section(title, *(_TEXTS / name for name in names))
            for title, names in _UNSTATED.items()
        ),
        _section(f"Python {platform.python_version()}", min(python.glob("LICENSE*.txt"))),
        _section("The C library in zlib-ng", Path(zlib_ng.__file__).parent / _ZLIB_NG_LICENCE),
        *(str(credit) for credit in credits(packages)),
        *_system_libraries(files),
        *_conda_libraries(files),
    ]
    (folder / NOTICES_FILE).write_text(f"\n\n{'=' * 79}\n\n".join(sections) + "\n", "utf-8")


def _section(title: str, *texts: Path) -> str:
    return "\n\n".join([title, *(text.read_text("utf-8", "replace").strip() for text in texts)])


def _system_libraries(files: list[Entry]) -> list[str]:
    """Those copied from the building system. Only Debian's family says where their terms are."""
    names = [
        name
        for name, source, kind in files
        if kind == "BINARY" and source.startswith(("/lib", "/usr/lib"))
    ]
    if not names:
        return []
    if not shutil.which("dpkg-query"):
        print(f"Add the licences of these to {NOTICES_FILE}:", *names, file=sys.stderr)
        return []
    owners = subprocess.check_output(["dpkg-query", "-S", *(f"*/{n}" for n in names)], text=True)
    packages = sorted({line.partition(":")[0] for line in owners.splitlines()})
    return [_section(name, Path("/usr/share/doc", name, "copyright")) for name in packages]


def _conda_libraries(files: list[Entry]) -> list[str]:
    """Unlike python.org's, conda's Python leaves OpenSSL and the like out of its own licence."""
    prefix, sections = Path(sys.base_prefix), []
    sources = {Path(source) for _, source, kind in files if kind == "BINARY"}
    for record in sorted(prefix.glob("conda-meta/*.json")):
        package = json.loads(record.read_text("utf-8"))
        if sources & {prefix / name for name in package["files"]}:
            cached = Path(package["extracted_package_dir"]).resolve(strict=True)
            found = cached.glob("info/licenses/*")  # SQLite, in the public domain, has none.
            texts = [path for path in found if path.suffix.lower() not in (".docx", ".rtf")]
            title = f"{package['name']} {package['version']}\n{package['license']}"
            sections.append(_section(title, *sorted(filter(Path.is_file, texts))))
    return sections
