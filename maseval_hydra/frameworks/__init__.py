"""One adapter per agent library. Each is imported only when it is chosen."""
