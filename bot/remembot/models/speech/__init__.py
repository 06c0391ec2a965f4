"""Speech to text, by an OpenAI-compatible server or a local Whisper."""
