# A small real model, run in this process. It needs no key.
id: local/HuggingFaceTB/SmolLM3-3B
