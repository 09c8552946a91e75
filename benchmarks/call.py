"""Call the Python API once, as a process to be timed: `FUNCTION KEYWORDS_AS_JSON FILE...`."""

import json
import sys
from importlib import import_module
from pathlib import Path

if __name__ == "__main__":
    function, keywords, *files = sys.argv[1:]
    getattr(import_module("reasoner"), function)(*map(Path, files), **json.loads(keywords))
