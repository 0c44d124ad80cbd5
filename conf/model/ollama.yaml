# A model that Ollama serves on this machine, after `ollama pull qwen3:8b`.
id: ollama_chat/qwen3:8b
api_base: http://localhost:11434
price: {input: 0, output: 0}
