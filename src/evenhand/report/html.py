"""One self-contained page: no network, no JavaScript."""

from dataclasses import replace
from itertools import count

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from evenhand.core import visible
from evenhand.report.charts import Chart, to_svg
from evenhand.report.document import Document

# The inches in which a chart's text is still legible at the width of a phone.
_NARROW = 4.2


def escaping_environment(package: str) -> Environment:
    """For a package's templates. Whatever is not `Markup` is escaped, with its control characters spelt out."""
    return Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: value if isinstance(value, Markup) else visible(str(value)),
    )


def to_html(document: Document, fragment: bool = False) -> str:
    """A whole page or, for a notebook, a fragment whose styles stay inside it."""
    environment = escaping_environment("evenhand.report")
    charts = count()
    environment.filters["svg"] = lambda chart: Markup(to_svg(chart, str(next(charts))))
    environment.filters["narrow"] = _narrow
    environment.filters["css_string"] = _css_string
    environment.filters["kind"] = lambda part: type(part).__name__
    return environment.get_template("body.html" if fragment else "page.html").render(
        document=document, fragment=fragment
    )


def _narrow(chart: Chart) -> Chart:
    return replace(chart, width=_NARROW, height=1.2 * chart.height)


def _css_string(text: str) -> Markup:
    """With every character escaped, text can end neither the string nor the style sheet."""
    return Markup('"' + "".join(f"\\{ord(letter):06x}" for letter in visible(text)) + '"')
