# Needs OPENAI_API_KEY.
id: openai/gpt-5-mini
