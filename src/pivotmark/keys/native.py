"""Native keys: a 128-bit secret under any scheme."""

import secrets

from pivotmark.keys.recipe import Recipe, Values
from pivotmark.randomness.native import Native
from pivotmark.schemes import scheme_named
from pivotmark.schemes.scheme import Scheme
from pivotmark.settings import integer, text


def native_recipe(scheme_name: str) -> Recipe:
    scheme = scheme_named(scheme_name)

    def build(values: Values) -> Scheme:
        source = Native(bytes.fromhex(values["secret"]), values["context_width"])
        return scheme.native(source, **{name: values[name] for name in scheme.settings})

    return Recipe(
        settings={
            "secret": text("[0-9a-f]{32}", "32 hexadecimal digits").as_secret(),
            "context_width": integer(1, 64, 4),
            **scheme.settings,
        },
        build=build,
        fresh=lambda: {"secret": secrets.token_hex(16)},
    )
