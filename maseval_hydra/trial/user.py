"""The simulated user, who keeps a conversation going until satisfied."""

from maseval_hydra.models.handle import Model
from maseval_hydra.records import Message

DONE = "[DONE]"
INSTRUCTIONS = (
    "You are playing a person who is talking to an AI assistant. This is who you are and what you want:\n\n{persona}"
    "\n\nYou opened the conversation with:\n\n{prompt}\n\n"
    "Write only your next message, briefly, and never do the assistant's work. Once your request is met, or you have "
    f"nothing to add but thanks, write exactly {DONE}"
)


def next_message(model: Model, persona: str, conversation: list[Message]) -> str | None:
    """What the user says next, or None to end. The model sees the conversation with the roles swapped."""
    opening, *rest = conversation
    system = {"role": "system", "content": INSTRUCTIONS.format(persona=persona, prompt=opening["content"])}
    swapped = [{**m, "role": "user" if m["role"] == "assistant" else "assistant"} for m in rest]
    text: str = model.complete([system, *swapped])["content"].strip()
    return None if DONE in text or not text else text
