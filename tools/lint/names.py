"""Finds types of one name in one namespace. The linker would silently give both the functions of one."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

OPENING = re.compile(r"namespace ?([\w:]*) \{")
DEFINITION = re.compile(r"(?:struct|class|enum class) (\w+)(?: final)?(?: :[^;]*| \{.*)$|using (\w+) =")


def types_of(file: Path) -> Iterator[str]:
    """Those that other files can see. It counts on clang-format, which leaves namespaces unindented."""
    scopes: list[str] = []
    for line in file.read_text().splitlines():
        if opening := OPENING.match(line):
            scopes.append(opening[1])
        elif line.startswith("}  // namespace"):
            scopes.pop()
        elif (found := DEFINITION.match(line)) and all(scopes) and (found[1] or file.suffix == ".hpp"):
            yield "::".join([*scopes, found[1] or found[2]])


def main() -> int:
    files: defaultdict[str, set[str]] = defaultdict(set)
    for file in sys.argv[1:]:
        for name in types_of(Path(file)):
            files[name].add(file)
    clashes = {name: places for name, places in files.items() if len(places) > 1}
    for name, places in sorted(clashes.items()):
        print(f"{name} is defined in {' and '.join(sorted(places))}; rename one")
    return 1 if clashes or not files else 0


if __name__ == "__main__":
    sys.exit(main())
