"""Taking past messages into the transcript. docs/importing.md describes it for operators."""
