# Needs GEMINI_API_KEY.
id: gemini/gemini-2.5-flash
