"""What every layer shares: errors, checks of arguments, text, progress and safe writing."""

from evenhand.core.arguments import FLAGS, argument, argument_name, command_line, flag, in_a_shell
from evenhand.core.arrays import Bools, Floats, Ints, divide, sums_by
from evenhand.core.checks import as_list, check_choice, check_flag, check_number, check_seed, check_whole, is_number
from evenhand.core.columns import column_key, find_column, free_name, scoped_values
from evenhand.core.errors import EvenhandWarning, InputError, Note, RowsWarning, recorded_warnings, warn
from evenhand.core.extras import MissingExtraError, import_extra, missing_neural, require_neural
from evenhand.core.files import InputFile, PathLike, check_destinations, whole_file, write_text
from evenhand.core.progress import Announce, Progress, clear_line, progress_display
from evenhand.core.questions import Choice, Question
from evenhand.core.text import (
    NO_VALUE,
    as_text,
    closest,
    counted,
    exact_key,
    joined,
    listing,
    natural_order,
    one_spelling,
    quoted,
    spelling_key,
    suggestion,
    visible,
)
from evenhand.core.version import __version__
