# Needs ANTHROPIC_API_KEY.
id: anthropic/claude-haiku-4-5
