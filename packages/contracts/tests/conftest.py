import os

import pytest

_PROVIDER_PREFIXES = (
    "OPENAI_",
    "ANTHROPIC_",
    "GEMINI_",
    "GOOGLE_",
    "XAI_",
    "DEEPSEEK_",
    "OPENROUTER_",
)


@pytest.fixture(autouse=True, scope="session")
def _no_real_provider():
    """Hide the developer's keys and base URLs. pytest-socket blocks every host but loopback."""
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(_PROVIDER_PREFIXES) or name.lower().endswith("_proxy"):
                patch.delenv(name)
        yield
