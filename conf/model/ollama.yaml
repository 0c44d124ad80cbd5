# A model that Ollama serves on this machine, after `ollama pull qwen3:8b`.
id: ollama_chat/qwen3:8b
api_base: http://localhost:11434
price: {input: 0, output: 0}
params: {num_ctx: 16384}  # Its default context is too short for most trials.
