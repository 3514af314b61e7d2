"""The tables, as one module for each change, applied in the order of the modules' names.

A database records them by function name, so a released one is never edited or renamed.
"""

from importlib import import_module
from pkgutil import iter_modules

from sqlite_utils import Migrations

migrations = Migrations("paddyscan")

for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
