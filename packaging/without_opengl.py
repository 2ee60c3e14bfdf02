"""Runs as the bundle starts. pyqtgraph imports Qt's large OpenGL modules, though no chart uses
them, so the bundle has empty ones in their place."""

import sys
from types import ModuleType

for name in ("PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets"):
    sys.modules[name] = ModuleType(name)
# pyqtgraph derives classes from this one, and makes none of them unless it is told to use OpenGL.
sys.modules["PySide6.QtOpenGLWidgets"].QOpenGLWidget = type("QOpenGLWidget", (), {})
