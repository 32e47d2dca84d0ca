"""The table of commands, and the exit code of every way that one can end."""

import signal
import sys
import threading
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module

from cyclopts import App, ArgumentCollection, CycloptsError, Parameter

from evenhand.cli.config import config_source
from evenhand.cli.console import notes_from_warnings, say
from evenhand.cli.streams import steady_streams
from evenhand.core import InputError, __version__, command_line, quoted

BAD_INPUT, CRASH, INTERRUPTED = 2, 4, 130

COMMANDS = (
    "demo",
    "app",
    "audit",
    "audit-amounts",
    "monitor",
    "estimate-groups",
    "fit",
    "predict",
    "export",
    "card",
    "compare",
    "prepare",
    "diagnose",
    "drivers",
    "simulate",
    "reproduce",
)
#: A command's file has the command's name, but for this one, whose name is taken by the file that you are reading.
_FILES = {"app": "page"}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    with steady_streams():
        return _exit_code(list(sys.argv[1:] if arguments is None else arguments))


def _exit_code(tokens: list[str]) -> int:
    try:
        with notes_from_warnings(), _tidy_termination():
            app = _app(tokens)
            with command_line(flags_of(app, tokens)):
                return app(tokens, exit_on_error=False, print_error=False) or 0
    except CycloptsError as error:
        command = f"evenhand {tokens[0]}" if tokens and tokens[0] in COMMANDS else "evenhand"
        say(f"Error: {' '.join(str(error).split())} See `{command} --help`.")
    except InputError as error:
        say(f"Error: {error}")
    except OSError as error:
        say(f"Error: {error}.")
    except MemoryError:
        say("Error: There is not enough memory for this job. Use fewer rows or columns, or a larger machine.")
        return CRASH
    except KeyboardInterrupt:
        say("Interrupted.")
        return INTERRUPTED
    except SystemExit:
        raise
    except BaseException:
        # Python's own code for this is 1, which a CI gate would read as a verdict. A panic in polars is no Exception.
        traceback.print_exc()
        return CRASH
    return BAD_INPUT


@contextmanager
def _tidy_termination() -> Iterator[None]:
    """Treat SIGTERM, which a cancelled CI job gets, as Ctrl-C, so that scratch files are removed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


def flags_of(app: App, tokens: Sequence[str]) -> list[str]:
    """The flags of the command that is being run."""
    # To cyclopts, --help and --version are commands too.
    command = app.parse_commands([token for token in tokens if not token.startswith("-")])[1][-1]
    arguments = command.assemble_argument_collection() if command.default_command else ()
    return [name for argument in arguments for name in argument.names]


def _refuse_fractions(app: App, chain: Sequence[str], arguments: ArgumentCollection) -> None:
    """cyclopts would round them, for an option that takes a whole number. It refuses what is no number itself."""
    for argument in arguments:
        for token in argument.tokens if argument.hint in (int, int | None) else ():
            try:
                is_whole = float(token.value).is_integer()
            except ValueError:
                continue
            if not is_whole:
                raise InputError(f"{argument.name} needs a whole number; got {quoted(token.value)}.")


def _app(tokens: Sequence[str]) -> App:
    app = App(
        name="evenhand",
        help="Measure whether decisions about people are fair, say how sure that is, and train a fairer model.",
        help_epilogue="Exit codes: 0 pass or no limit, 1 fail or alarm, 2 bad input, 3 inconclusive, 4 internal error.",
        version=__version__,
        default_parameter=Parameter(negative=(), json_list=False, json_dict=False),
        config=[*filter(None, [config_source(tokens, COMMANDS)]), _refuse_fractions],
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    chosen = [name for name in COMMANDS if name in tokens[:1]]
    for name in chosen or COMMANDS:
        function = name.replace("-", "_")
        command = getattr(import_module(f"evenhand.cli.{_FILES.get(name, function)}"), function)
        app.command(command, name=name)
        app[name].sort_key = COMMANDS.index(name)
    return app
