"""What code in the sandbox can import. It has no files, so only the modules loaded when it was built exist."""

MODULES = """
abc array ast base64 binascii bisect calendar cmath collections collections.abc contextlib copy csv dataclasses datetime
decimal difflib doctest enum fnmatch fractions functools graphlib hashlib heapq hmac html inspect io ipaddress itertools
json keyword logging math numbers operator os pathlib pickle pprint queue random re secrets shlex stat statistics string
struct sys textwrap time timeit tomllib traceback types typing unicodedata unittest urllib.parse uuid warnings weakref
""".split()  # noqa: SIM905

# Python, and the modules above, import these on first use.
LAZY = """
__future__ _pydecimal _pylong _strptime annotationlib encodings.ascii encodings.cp1252 encodings.latin_1
encodings.unicode_escape encodings.utf_16 encodings.utf_32 encodings.utf_8_sig locale pdb
""".split()  # noqa: SIM905
