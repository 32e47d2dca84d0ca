"""``evenhand demo``."""

from dataclasses import replace
from pathlib import Path

from evenhand.cli.console import emit, say, show
from evenhand.core import InputError, check_destinations, quoted


def demo(*, out: Path = Path("evenhand-demo")) -> None:
    """On Adult: audit AdaBoost and AdaFair, search for a fairer model that ignores sex, and audit that.

    Parameters
    ----------
    out
        The folder for report.html, the model and its card.
    """
    from evenhand.analysis import model_card, run_demo
    from evenhand.models import save

    try:
        out.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {quoted(out)}: {error.strerror}.") from None
    report, model, card = (out / name for name in ("report.html", "model.evenhand", "card.html"))
    check_destinations([report, model, card], [])
    result = run_demo(say)
    result.write(report)
    save(result.search.model, model)
    model_card(model).write(card)
    show(result.summary())
    if result.final is not None:
        emit("\n")
        page = result.final.summary()
        # Its last line is about the flags of an audit.
        show(replace(page, sections=[replace(page.sections[0], blocks=page.sections[0].blocks[:-1])], notes=()))
    say(f"Wrote {report}, {model} and {card}")
