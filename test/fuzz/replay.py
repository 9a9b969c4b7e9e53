"""Each target accepts its seeds, and survives what the fuzzer once found.

usage: replay.py PROGRAMS SEEDS
"""

import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).parent


def refused(program: Path, inputs: list[Path]) -> list[str]:
    result = subprocess.run([program, *inputs], capture_output=True, text=True, errors="replace")
    if result.returncode != 0:
        sys.exit(f"{program.name} ended with {result.returncode}:\n{result.stderr}")
    return result.stdout.splitlines()


for source in sorted(HERE.glob("targets/*.cpp")):
    program = Path(sys.argv[1], f"fuzz-{source.stem}")
    seeds = sorted(Path(sys.argv[2], source.stem).iterdir())
    findings = sorted(HERE.glob(f"findings/{source.stem}/*"))
    if not seeds:
        sys.exit(f"{program.name} has no seed")
    if names := refused(program, seeds):
        sys.exit(f"{program.name} refuses its seeds {names}")
    refused(program, findings)
    print(f"{program.name}: {len(seeds)} seeds, {len(findings)} findings")
