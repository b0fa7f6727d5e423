"""What receipts and a table add to a check, for each document, on one core."""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common.timing import seconds, use_one_core
from pivotmark import Document, Issuer, Key, Signer, Verifier, check_receipt, render_table
from pivotmark.receipts.folder import ReceiptFolder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=1000, help="of 500 words each")
    count = parser.parse_args().documents
    use_one_core()
    rng = np.random.default_rng(0)
    words = ["".join(rng.choice(list("etaoinshrdlu"), 5)) for _ in range(5000)]
    documents = [Document(" ".join(rng.choice(words, 500)), id=f"{n}.txt") for n in range(count)]
    verifier, signer = Verifier(Key.new()), Signer.new()
    checked, issuer = list(verifier.check_together(documents)), Issuer(signer, verifier)
    receipts, public = [issuer.sign(*pair) for pair in checked], signer.public()

    def save():
        with tempfile.TemporaryDirectory() as path:
            folder = ReceiptFolder(Path(path))
            for number, receipt in enumerate(receipts):
                folder.save(number, receipt)

    jobs = {
        "check for the mark": lambda: list(verifier.check_together(documents)),
        "sign a receipt": lambda: [issuer.sign(*pair) for pair in checked],
        "save a receipt": save,
        "check a receipt": lambda: [check_receipt(receipt, public) for receipt in receipts],
        "a row of CSV": lambda: render_table(verifier, checked, "csv"),
        "a row of XLSX": lambda: render_table(verifier, checked, "xlsx"),
    }
    for name, job in jobs.items():
        print(f"{name:20} {1000 * seconds(job) / count:6.3f} ms")


if __name__ == "__main__":
    main()
