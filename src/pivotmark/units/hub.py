"""A model's files, from a folder or from the Hugging Face hub."""

import contextlib
from pathlib import Path

from pivotmark.errors import PivotmarkError


def model_file(name: str, filename: str, revision: str | None = None) -> Path:
    """A file of a model's folder or hub repository. Once cached, it needs no network."""
    local = Path(name)
    if local.is_dir():
        return local / filename
    if local.is_file():
        return local if filename == "tokenizer.json" else local.with_name(filename)
    if not _on_hub(name):
        raise PivotmarkError(f"the tokenizer or model {name!r} does not exist")
    with contextlib.suppress(OSError):
        commit = revision or (_repository(name) / "refs" / "main").read_text()
        if (cached := _repository(name) / "snapshots" / commit / filename).is_file():
            return cached
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(name, filename, revision=revision))
    except Exception as error:
        raise PivotmarkError(
            f"cannot get {filename} of {name!r} ({type(error).__name__}): give a model's name on "
            "the Hugging Face hub, or a folder; the first use of a name needs the network, and a "
            "cache folder (HF_HOME) that can be written"
        ) from None


def revision_of(name: str, path: Path) -> str | None:
    """The hub's commit from which `model_file` took `path`. None for a file of the user's own."""
    return path.parent.name if _on_hub(name) else None


def cached_copies(name: str, filename: str) -> list[Path]:
    """The file in every revision that is on this machine."""
    return sorted(_repository(name).glob(f"snapshots/*/{filename}")) if _on_hub(name) else []


def _on_hub(name: str) -> bool:
    return not (Path(name).is_absolute() or name.startswith(".") or Path(name).exists())


def _repository(name: str) -> Path:
    # The hub's documented cache layout, read directly: its client takes 0.2 s to import.
    from huggingface_hub import constants

    return Path(constants.HF_HUB_CACHE, "--".join(["models", *name.split("/")]))
