"""From a user's choices to the record of a new key."""

import copy
import datetime
import os
import secrets

from pivotmark.errors import PivotmarkError, unknown_name
from pivotmark.keys import keyfile
from pivotmark.keys.commitment import new_salt
from pivotmark.keys.engines import engine_recipe
from pivotmark.keys.recipe import Recipe, Values
from pivotmark.schemes import MEANING
from pivotmark.settings import checked
from pivotmark.units.vocabulary import Vocabulary

NATIVE = "native"
_DEVICES = ("cpu", "cuda")


def new_record(
    format_name: str,
    scheme: str,
    given: Values,
    tokenizer: str | os.PathLike[str] | None,
    name: str | None,
    device: str | None,
) -> keyfile.Record:
    """The record of a new key, with its settings checked and completed."""
    recipe = recipe_of(format_name, scheme, tokenizer is not None)
    device = _device(format_name, recipe, given, device)
    if recipe.unit is not None:
        if tokenizer is not None:
            raise PivotmarkError(f"a key of the {scheme} scheme takes no tokenizer")
        unit = recipe.unit(given)
    elif tokenizer is None:
        raise PivotmarkError(f"a {format_name} key needs the model's tokenizer: --tokenizer")
    else:
        unit = keyfile.unit_of(vocabulary := Vocabulary.of(tokenizer))
        given = recipe.complete(given | {"device": device}, vocabulary)
        given.pop("device", None)
    values = checked(scheme if format_name == NATIVE else format_name, recipe.settings, given)
    identifier = secrets.token_hex(6)
    return keyfile.Record(
        name=name or f"key-{identifier[:6]}",
        id=identifier,
        dates={"created": today()},
        scheme=recipe.build(values | {"device": device, "unit": unit}).name,
        format=format_name,
        settings={n: v for n, v in values.items() if not recipe.settings[n].secret},
        secret={n: copy.copy(v) for n, v in values.items() if recipe.settings[n].secret},
        device=device,
        unit=unit,
        commitment_salt=new_salt(),
    )


def today() -> str:
    return datetime.datetime.now(datetime.UTC).date().isoformat()


def recipe_of(format_name: str, scheme: str, has_vocabulary: bool) -> Recipe:
    if format_name != NATIVE:
        return engine_recipe(format_name)
    from pivotmark.keys.native import meaning_recipe, native_recipe, words_recipe

    if scheme == MEANING:
        return meaning_recipe()
    return native_recipe(scheme) if has_vocabulary else words_recipe(scheme)


def _device(format_name: str, recipe: Recipe, given: Values, device: str | None) -> str | None:
    if "device" in given:
        raise PivotmarkError("give the device with --device, not among the settings")
    if device not in (None, *_DEVICES):
        raise unknown_name("device", str(device), _DEVICES)
    if not recipe.needs_device(given):
        return None
    if device is None:
        raise PivotmarkError(
            f"the numbers of {format_name} depend on the device that generates the text, and no "
            "setting records it: give --device cpu or --device cuda"
        )
    return device
