"""Adds the licences of other people's code to the unpacked wheel in the given folder."""

import json
import re
import shutil
import sys
from pathlib import Path

# The Debian packages whose code or tables are compiled into libcp's own libraries.
COMPILED_IN = ["nlohmann-json3-dev", "spirv-headers", "libstdc++6"]


def bundled_packages(wheel: Path, metadata: Path) -> list[str]:
    """The Debian package of each library that auditwheel added, from its bill of materials."""
    bill = metadata / "sboms/auditwheel.cdx.json"
    components = json.loads(bill.read_text())["components"] if bill.exists() else []
    packages = [one["name"] for one in components if one["purl"].startswith("pkg:deb/")]
    libraries = sorted(path.name for path in wheel.glob("*.libs/*"))
    if len(packages) < len(libraries):
        sys.exit(f"some of {libraries} are from no Debian package, so their licences are unknown")
    return packages


def add_licence(package: str, folder: Path) -> None:
    notice = Path("/usr/share/doc", package, "copyright")
    if not notice.exists():
        sys.exit(f"the wheel needs {notice}: install {package} with its documents")
    # Debian's notices only point to the text of a common licence.
    common = re.findall(r"/usr/share/common-licenses/[\w.-]*\w", notice.read_text(encoding="utf-8"))
    folder.mkdir(exist_ok=True)
    for file in {notice, *map(Path, common)}:
        shutil.copyfile(file, folder / file.name)


def main() -> None:
    wheel = Path(sys.argv[1])
    (metadata,) = wheel.glob("*.dist-info")
    for package in {*bundled_packages(wheel, metadata), *COMPILED_IN}:
        add_licence(package, metadata / "licenses" / package)


if __name__ == "__main__":
    main()
