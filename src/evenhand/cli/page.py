"""``evenhand app``, and the command line as the page uses it: the same parser, options files and commands."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import CycloptsError, Parameter, validators

from evenhand.cli.app import COMMANDS, _app, flags_of
from evenhand.cli.config import PATHS, as_typed, options_for, read_table
from evenhand.cli.console import emit, say
from evenhand.cli.options import OutputOptions, Switch, in_order
from evenhand.core import InputError, Progress, command_line

if TYPE_CHECKING:
    from evenhand.app import Flag, Option
    from evenhand.report import Reportable


def app(
    *,
    port: Annotated[int, Parameter(validator=validators.Number(gte=0, lt=2**16))] = 0,
    no_browser: Switch = False,
    max_upload: Annotated[int, Parameter(validator=validators.Number(gt=0))] = 1000,
) -> None:
    """Audit a file on a page in your browser. Nothing leaves this machine.

    Parameters
    ----------
    port
        The port to listen on, or 0 for any free one.
    no_browser
        Only print the page's address.
    max_upload
        The largest file that the page takes, in MB.
    """
    import threading
    import webbrowser

    from evenhand.app import serve

    def announce(address: str) -> None:
        emit(f"{address}\n")
        say("Evenhand is open at that address, on this machine only. Press Ctrl-C to stop it and delete the uploads.")
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    serve(RealCommandLine(), port, max_upload * 1_000_000, announce)
    say("Stopped. The uploads were deleted.")


class RealCommandLine:
    """The page's `CommandLine`."""

    @staticmethod
    @cache
    def flags(command: str) -> dict[str, "Flag"]:
        from evenhand.app import Flag

        flags: dict[str, Flag] = {}
        for argument in _app([command])[command].assemble_argument_collection():
            own, *others = (name.removeprefix("--").lower() for name in argument.names)
            if own not in ("*", "config", *PATHS):
                flag = Flag(own, is_switch=argument.hint in (bool, bool | None), repeats=argument.hint == list[str])
                flags |= dict.fromkeys([own, *(name for name in others if not name.startswith("empty-"))], flag)
        return flags

    def read(self, path: Path, preferred: str) -> tuple[str, list["Option"], list[str]]:
        table = read_table(path)
        audits = [name for name in ("audit", "audit-amounts") if isinstance(table, dict) and name in table]
        if not audits:
            audits = ["audit-amounts" if isinstance(table, dict) and "amount" in table else "audit"]
        command = preferred if preferred in audits else audits[0]
        options = options_for(command, table, COMMANDS, path)
        unused = [key for key in options if key in ("config", *PATHS)]
        unused += [f"[{name}]" for name in COMMANDS if name in table and name != command]
        return command, self.typed(command, {key: options[key] for key in options if key not in unused}), unused

    def typed(self, command: str, arguments: Mapping[str, Any]) -> list["Option"]:
        flags, options = self.flags(command), []
        for name, value in arguments.items():
            key, texts = name.replace("_", "-"), list(as_typed(value))
            if key in ("stages", "column-names"):
                texts = in_order(texts)
            if key in flags and key.startswith("no-"):
                texts = [{"true": "false", "false": "true"}.get(text, text) for text in texts]
            options += [(flags[key].name if key in flags else key, text) for text in texts]
        return options

    def run(self, tokens: Sequence[str], deliver: Callable[["Reportable"], None], progress: Progress) -> None:
        commands = _app(tokens)
        with command_line(flags_of(commands, tokens)):
            try:
                command, bound, _ = commands.parse_args(tokens, exit_on_error=False, print_error=False)
            except CycloptsError as error:
                raise InputError(" ".join(str(error).split())) from None
            command(*bound.args, **bound.kwargs | {"output": _ToPage(receive=deliver, advance=progress)})


@dataclass(frozen=True, kw_only=True)
class _ToPage(OutputOptions):
    """In place of the screen, and of any file that the options name."""

    receive: Callable[["Reportable"], None]
    advance: Progress

    def progress(self, doing: str) -> AbstractContextManager[Progress]:
        return nullcontext(self.advance)

    def deliver(self, result: "Reportable") -> None:
        self.receive(result)
