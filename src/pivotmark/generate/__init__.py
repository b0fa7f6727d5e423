"""The writing pipeline: logits in, marked tokens out."""
