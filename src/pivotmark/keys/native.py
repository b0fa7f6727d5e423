"""Native keys: a 128-bit secret under any scheme."""

import math
import secrets

from pivotmark.errors import PivotmarkError
from pivotmark.keys.recipe import Recipe, Values
from pivotmark.randomness.native import Native
from pivotmark.schemes import scheme_named
from pivotmark.schemes.scheme import Scheme
from pivotmark.settings import integer, text
from pivotmark.units.vocabulary import Vocabulary

# An alphabet's default context is the shortest with this many values (docs/reference/proteins.md).
_FEWEST_CONTEXTS = 2**16
_SECRET = text("[0-9a-f]{32}", "32 hexadecimal digits").as_secret()


def native_recipe(scheme_name: str) -> Recipe:
    scheme = scheme_named(scheme_name)

    def build(values: Values) -> Scheme:
        source = Native(bytes.fromhex(values["secret"]), values["context_width"])
        built = scheme.native(source, **{name: values[name] for name in scheme.settings})
        source.own_contexts = built.source.own_contexts = built.own_contexts()
        return built

    def complete(values: Values, vocabulary: Vocabulary) -> Values:
        defaults = {}
        if vocabulary.letters:
            defaults["context_width"] = math.ceil(
                math.log2(_FEWEST_CONTEXTS) / math.log2(vocabulary.size)
            )
        return defaults | scheme.defaults(vocabulary) | values

    return Recipe(
        settings={"secret": _SECRET, "context_width": integer(1, 64, 4), **scheme.settings},
        build=build,
        fresh=_fresh,
        complete=complete,
    )


def words_recipe(scheme_name: str) -> Recipe:
    from pivotmark.randomness.seals import SealSource
    from pivotmark.randomness.words import WordSource
    from pivotmark.schemes.words import ON_WORDS

    if scheme_name not in ON_WORDS:
        raise PivotmarkError(
            f"the {scheme_named(scheme_name).name} scheme marks a model's tokens, so its key needs "
            "the model's tokenizer: --tokenizer"
        )
    scheme = ON_WORDS[scheme_name]

    def build(values: Values) -> Scheme:
        secret, own = bytes.fromhex(values["secret"]), {n: values[n] for n in scheme.settings}
        on_words = scheme.native(WordSource(secret, values["context_width"]), **own)
        on_words.seals = scheme.native(SealSource(secret), **own)
        return on_words

    return Recipe(
        settings={"secret": _SECRET, "context_width": integer(1, 16, 2), **scheme.settings},
        build=build,
        fresh=_fresh,
        unit=lambda values: {"kind": "words"},
    )


def meaning_recipe() -> Recipe:
    """One secret serves both layers: each derives its numbers under a name of its own."""
    from pivotmark.schemes.meaning import Meaning
    from pivotmark.units.sentences import ENCODER, Sentences

    words = words_recipe("gumbel")

    def build(values: Values) -> Scheme:
        unit = Sentences.of(*(values["unit"].get(name) for name in ENCODER))
        own = {name: values[name] for name in Meaning.settings}
        return Meaning(bytes.fromhex(values["secret"]), unit, words.build(values), **own)

    return Recipe(
        settings={**words.settings, **Meaning.settings},
        build=build,
        fresh=_fresh,
        unit=lambda values: {"kind": "sentences", **ENCODER},
    )


def _fresh() -> Values:
    return {"secret": secrets.token_hex(16)}
