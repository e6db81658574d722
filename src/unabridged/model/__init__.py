"""The one Transformer, its vocabularies and endings, and the files that hold them."""
