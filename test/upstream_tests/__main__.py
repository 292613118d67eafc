"""Tries Glow on upstream's tests, and lists the failures by cause."""

import argparse
import json
import re
import sys
from collections import Counter

from upstream_tests import checks, iree
from upstream_tests.corpus import ROOT, chunks

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("check", choices=["read", "run", "invalid", "iree", "show"])
parser.add_argument(
    "filters", nargs="*", help="such as Vector, Linalg/named-ops, SCF/ops.mlir:1 or SCF/ops.mlir:1@name"
)
parser.add_argument("-O", dest="level", type=int, default=0, help="the opt level")
parser.add_argument("--failed", action="store_true", help="only the cases that did not pass when they last ran")
parser.add_argument("--every", type=int, default=1, help="only every so-manyth case")
parser.add_argument("--holding", default="", help="only the cases whose text matches this regular expression")
parser.add_argument("--without", default="$^$.", help="only the cases whose text does not")
parser.add_argument("--scripts", action="store_true", help="also read the chunks that hold a transform script")
parser.add_argument("--causes", type=int, default=40, help="how many causes to list")
parser.add_argument("--examples", type=int, default=1, help="how many cases to show for each")
parser.add_argument("--lines", type=int, default=3, help="how many lines of each case's message to show")
options = parser.parse_intermixed_args()
record = ROOT / f"build/upstream-{options.check}-{options.level}.json"
known = json.loads(record.read_text()) if record.exists() else {}


def is_wanted(name, text):
    is_due = not options.failed or known.get(name, "ok") != "ok"
    symbols = [x for x in options.filters if "@" in x]
    is_named = not symbols or name in symbols or "@" not in name
    return is_due and is_named and re.search(options.holding, text) and not re.search(options.without, text)


def verdicts():
    if options.check == "iree":
        found = iree.tests(options.filters)
        return iree.run({name: test for name, test in found.items() if is_wanted(name, test[0])}, options.level)
    found = chunks([x.partition("@")[0] for x in options.filters])
    if options.check == "invalid":
        return checks.refuse([x for x in found if not x.normal and is_wanted(x.name, x.text)][:: options.every])
    found = [x for x in found if x.normal]
    if options.check == "read":
        found = [x for x in found if (options.scripts or not x.has_script) and is_wanted(x.name, x.text)]
        return checks.read(found[:: options.every])
    if options.check == "show" and not any("@" in x for x in options.filters):
        sys.exit(print(*(x.text for x in found), sep="\n// -----\n"))
    cases = [case for case in checks.runnable(found) if is_wanted(case[0].name, case[0].text)][:: options.every]
    if options.check == "show":
        sys.exit(print(*(function.text for function, _ in cases), sep="\n// -----\n"))
    return checks.run(cases, options.level)


def cause_of(verdict):
    first = re.sub(r"^\S*:\d+:\d+: ", "", verdict.reason.partition("\n")[0])
    return f"{verdict.status}: " + re.sub(r"\b(tensor|memref|vector)<\S*|%\w+|\b\d+\b", "_", first)[:150]


results = verdicts()
record.write_text(json.dumps(known | {name: verdict.status for name, verdict in results.items()}))
causes = {}
for name, verdict in results.items():
    if verdict.status != "ok":
        causes.setdefault(cause_of(verdict), []).append(name)
for cause, names in sorted(causes.items(), key=lambda item: -len(item[1]))[: options.causes]:
    print(f"{len(names):4} {cause}")
    for name in names[: options.examples]:
        lines = [line.strip()[:200] for line in results[name].reason.splitlines()[1:] if line.strip(" ^")]
        print(f"       {name}", *lines[: options.lines], sep="\n         ")
for folder in sorted({name.partition("/")[0] for name in results} | {""}):
    counts = Counter(verdict.status for name, verdict in results.items() if name.startswith(folder))
    print(
        f"{folder or 'all'}: {counts.total()} cases,", ", ".join(f"{n} {status}" for status, n in counts.most_common())
    )
