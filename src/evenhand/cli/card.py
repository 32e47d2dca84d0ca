"""``evenhand card``."""

from pathlib import Path

from evenhand.cli.options import Config, OutputOptions, Trust


def card(
    model: Path, /, *, trust: Trust = None, output: OutputOptions = OutputOptions(), config: Config = None
) -> None:
    """Describe a saved model: its data, columns, limits, held-out gaps, certificate and caveats.

    Parameters
    ----------
    model
        A file from `evenhand fit` or `evenhand.save`.
    """
    from evenhand.analysis import model_card
    from evenhand.core import check_destinations

    output.check([])
    check_destinations(output.destinations, [model])
    output.deliver(model_card(model, trusted=trust or ()))
