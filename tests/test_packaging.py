"""The parts of the bundle's check that a sound bundle never makes fail."""

import os

import pytest


@pytest.fixture(autouse=True)
def _on_the_path(monkeypatch, pytestconfig):
    monkeypatch.syspath_prepend(pytestconfig.rootpath / "packaging")


def test_gpl_libraries_and_packages_are_found(tmp_path):
    from gpl import gpl_parts

    under = ["libreadline.so.8", "readline.cpython-311-x86_64-linux-gnu.so", "Qt6Charts.dll"]
    under += ["libgdbm.6.dylib", "libQt6VirtualKeyboard.so.6"]
    for name in [*under, "libQt6Core.so.6", "history.js", "libssl.so.3"]:
        (tmp_path / name).touch()
    for name, field in {
        "plain": "License-Expression: GPL-3.0-or-later",
        "both": "License-Expression: MIT AND AGPL-3.0-only",
        "classified": "Classifier: License :: OSI Approved :: GNU General Public License (GPL)",
        "choice": "License-Expression: LGPL-3.0-only OR GPL-2.0-only",
        "excepted": "License: GPLv2-or-later with a special exception",
        "free": "License: MIT",
    }.items():
        (folder := tmp_path / f"{name}-1.dist-info").mkdir()
        (folder / "METADATA").write_text(f"Name: {name}\n{field}\n")
    assert gpl_parts(tmp_path) == sorted([*under, "plain", "both", "classified"])


@pytest.mark.skipif(os.name == "nt", reason="needs Unix links and permissions")
def test_a_zip_keeps_links_and_permissions(tmp_path):
    from archives import unpack_zip, write_zip

    (folder := tmp_path / "bundle").mkdir()
    (folder / "program").write_text("text")
    (folder / "program").chmod(0o755)
    (folder / "link").symlink_to("program")
    write_zip(folder, tmp_path / "bundle.zip")
    unpack_zip(tmp_path / "bundle.zip", tmp_path / "out")
    link = tmp_path / "out" / "bundle" / "link"
    assert (link.readlink().name, link.read_text()) == ("program", "text")
    assert link.stat().st_mode & 0o777 == 0o755
