"""The template environment that every page shares. Pages extend `base.html`."""

import math
from base64 import b64encode
from hashlib import sha256

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from pivotmark import __version__
from pivotmark.report import wording
from pivotmark.report.escaping import printable


def environment(*packages: str) -> Environment:
    """Templates from the `templates` folders of this package and of the named ones."""
    pages = Environment(
        loader=ChoiceLoader([PackageLoader(name) for name in (*packages, "pivotmark.report")]),
        autoescape=True,
        finalize=_without_controls,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    pages.globals.update(
        version=__version__,
        wording=wording,
        verdict_names=wording.VERDICT_NAMES,
        revoked=wording.REVOKED,
    )
    pages.filters.update(
        counted=wording.counted,
        decimal=wording.decimal,
        grouped="{:,}".format,
        log10=math.log10,
        one_in=wording.one_in,
        percent=wording.percent,
        probability=wording.probability,
        script_hash=_script_hash,
    )
    return pages


def _without_controls(value: object) -> object:
    """Escaping stops markup, but not direction overrides, terminal escapes or lone surrogates."""
    if isinstance(value, str) and not isinstance(value, Markup):
        return printable(value, keep="\t\n\r\f\u2028\u2029")
    return value


def _script_hash(script: str) -> Markup:
    """How a Content-Security-Policy names the one script that may run."""
    return Markup(f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'")
