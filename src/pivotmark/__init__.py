"""Watermark what a language model writes, and verify it from the text and the key alone."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pivotmark import stats
    from pivotmark.documents.document import Document
    from pivotmark.documents.inputs import read_inputs
    from pivotmark.errors import InvalidReceipt, PivotmarkError, UnmarkedWarning
    from pivotmark.generate.adapters.llama_cpp_python import for_llama_cpp
    from pivotmark.generate.sampler import Sampler
    from pivotmark.generate.transformers_hook import for_transformers
    from pivotmark.generate.writer import Sampling, Writer
    from pivotmark.keys.key import Key, load_keys
    from pivotmark.lab.experiments import run as run_experiment
    from pivotmark.receipts.checking import check_receipt
    from pivotmark.receipts.issuing import Issuer
    from pivotmark.receipts.signer import Signer
    from pivotmark.report.page import render_report
    from pivotmark.report.table import render_table
    from pivotmark.rewrite.review import render_review
    from pivotmark.rewrite.rewriter import rewrite_text
    from pivotmark.verify.result import Result
    from pivotmark.verify.verifier import Verifier

__version__ = "0.2.0"
__all__ = [
    "Document",
    "InvalidReceipt",
    "Issuer",
    "Key",
    "PivotmarkError",
    "Result",
    "Sampler",
    "Sampling",
    "Signer",
    "UnmarkedWarning",
    "Verifier",
    "Writer",
    "check_receipt",
    "for_llama_cpp",
    "for_transformers",
    "load_keys",
    "read_inputs",
    "render_report",
    "render_review",
    "render_table",
    "rewrite_text",
    "run_experiment",
    "stats",
]

# Loaded on first use, so that `pivotmark --help` pays for none of them.
_HOMES = {
    "Document": "documents.document",
    "InvalidReceipt": "errors",
    "Issuer": "receipts.issuing",
    "Key": "keys.key",
    "PivotmarkError": "errors",
    "Result": "verify.result",
    "Sampler": "generate.sampler",
    "Sampling": "generate.writer",
    "Signer": "receipts.signer",
    "UnmarkedWarning": "errors",
    "Verifier": "verify.verifier",
    "Writer": "generate.writer",
    "check_receipt": "receipts.checking",
    "for_llama_cpp": "generate.adapters.llama_cpp_python",
    "for_transformers": "generate.transformers_hook",
    "load_keys": "keys.key",
    "read_inputs": "documents.inputs",
    "render_report": "report.page",
    "render_review": "rewrite.review",
    "render_table": "report.table",
    "rewrite_text": "rewrite.rewriter",
    "run_experiment": "lab.experiments:run",
}


def __getattr__(name: str) -> Any:
    if name == "stats":
        return import_module("pivotmark.stats")
    if name in _HOMES:
        module, _, own_name = _HOMES[name].partition(":")
        return getattr(import_module(f"pivotmark.{module}"), own_name or name)
    raise AttributeError(f"module 'pivotmark' has no attribute {name!r}")
