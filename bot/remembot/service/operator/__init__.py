"""What the operator can see and do. Nothing here returns the text of a memory, a chat or a private document."""
