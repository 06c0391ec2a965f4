"""Taking past messages into the transcript. docs/running/importing.md describes it for operators."""
