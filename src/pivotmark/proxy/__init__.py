"""`pivotmark proxy`: the OpenAI API in front of a model's server, with its prose marked."""
