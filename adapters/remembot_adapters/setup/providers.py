"""The model servers that setup offers. docs/running/models.md has a recipe for each."""

from dataclasses import dataclass

from remembot.base.settings import Settings


@dataclass(frozen=True)
class Provider:
    label: str
    url: str
    """Empty for OpenAI, which is the default, and where only the operator knows it."""
    directions: str
    hosted: bool = False
    """At a fixed address, behind a key, and with room for the default context."""
    context_tokens: int = 8192
    context_advice: str = ""
    """How to give it more."""


_DASHSCOPE = "Make a key under API Keys in Alibaba Cloud's Model Studio console."

PROVIDERS = (
    Provider("OpenAI", "", "Make a key at https://platform.openai.com/api-keys", hosted=True),
    Provider(
        "DeepSeek",
        "https://api.deepseek.com/v1",
        "Make a key at https://platform.deepseek.com/api_keys",
        hosted=True,
    ),
    Provider(
        "DashScope (Qwen), mainland China",
        "https://dashscope.aliyuncs.com/compatible-mode/v1",
        _DASHSCOPE,
        hosted=True,
    ),
    Provider(
        "DashScope (Qwen), elsewhere",
        "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
        _DASHSCOPE,
        hosted=True,
    ),
    Provider(
        "OpenRouter", "https://openrouter.ai/api/v1", "Make a key at https://openrouter.ai/keys", hosted=True
    ),
    Provider(
        "Anthropic",
        "https://api.anthropic.com/v1",
        "Make a key under API keys in the Claude Console.",
        hosted=True,
    ),
    Provider(
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "Make a key at https://aistudio.google.com/apikey",
        hosted=True,
    ),
    Provider(
        "Ollama, on your own machine",
        "http://127.0.0.1:11434/v1",
        "Start Ollama, and fetch a model if it has none: ollama pull NAME",
        context_tokens=4096,
        context_advice="For more, start Ollama with OLLAMA_CONTEXT_LENGTH=16384.",
    ),
    Provider(
        "llama.cpp, on your own machine",
        "http://127.0.0.1:8080/v1",
        "Start it first: llama-server -m MODEL.gguf -c 16384 --jinja",
        context_tokens=16384,
        context_advice="That is the number after -c in llama-server's command.",
    ),
    Provider(
        "vLLM, on your own machine",
        "http://127.0.0.1:8000/v1",
        "Start it first: vllm serve MODEL --enable-auto-tool-choice --tool-call-parser PARSER",
    ),
    Provider(
        "Another OpenAI-compatible server",
        "",
        "Give the address that its manual calls the base URL. Most end in /v1.",
    ),
)


def provider_of(settings: Settings) -> Provider | None:
    if not (settings.openai_url or settings.openai_key):
        return None
    return next((one for one in PROVIDERS if one.url == (settings.openai_url or "")), PROVIDERS[-1])
