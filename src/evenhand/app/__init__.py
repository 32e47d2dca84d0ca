"""The page that ``evenhand app`` serves on the analyst's own machine.

A `Draft` holds the choices made so far. `jobs` lays them out as a form, and what that form shows becomes an options
file, which a child process hands to the real command. So the page's figures are the command's.
"""

from evenhand.app.commands import CommandLine, Flag, Option
from evenhand.app.serving import serve

__all__ = ["CommandLine", "Flag", "Option", "serve"]
