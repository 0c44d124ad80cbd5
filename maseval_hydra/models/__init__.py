"""The gateway that every model call passes, and the transports behind it."""
