"""The model gateway: the only code that uses LiteLLM."""
