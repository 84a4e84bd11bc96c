"""The providers' wire protocols. Each is a module with one `ModelApi`."""

from replayproof.apps.models.apis import anthropic, gemini, openai_chat, openai_responses

APIS = (openai_chat.API, openai_responses.API, anthropic.API, gemini.API)
