"""Apart from the code that uses them, so that the command's help loads none of it."""

ATTEMPTS = 3
MAX_RISK = 0.16
MIN_SIMILARITY = 0.85
EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ENTAILMENT_MODEL = "cross-encoder/nli-deberta-v3-xsmall"
