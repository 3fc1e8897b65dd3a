"""The page and its API: thin views of the pipelines."""
