"""Fails if a function of the spec has no conformance test: coverage.py CP_CONFORMANCE [ARGUMENT]...

The suite runs under the tracing layer. Each function must succeed at least once, or be refused if the
device lacks its feature. With no validation layer in front, this run also tests the adapter's own checks.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "scripts"))

from generator.cli import ROOT
from generator.load import load

CALL = re.compile(r"^libcp trace: (cp\w+)\(.*?\) -> CP_RESULT_(\w+).*\n", re.MULTILINE)


def main() -> int:
    with tempfile.NamedTemporaryFile() as table:
        suite = subprocess.run(
            [*sys.argv[1:], "--json", table.name],
            env={**os.environ, "CP_LAYERS": "trace"},
            stderr=subprocess.PIPE,
            text=True,
            errors="replace",
            check=False,
        )
        print(CALL.sub("", suite.stderr), end="")
        if suite.returncode != 0:
            return 1
        features = json.load(table)["features"]
    seen = set(CALL.findall(suite.stderr))
    untested = []
    for function in load(ROOT / "spec").functions:
        lacking = function.feature and not features[function.feature.lower()]["advertised"]
        if (function.name, "ERROR_UNSUPPORTED" if lacking else "SUCCESS") not in seen:
            untested.append(function.name)
    untested += [name for name, row in features.items() if row["advertised"] and row["result"] != "works"]
    for name in untested:
        print(f"{name} has no conformance test")
    return 1 if untested else 0


if __name__ == "__main__":
    sys.exit(main())
