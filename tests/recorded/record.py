"""Records what TensorFlow does in the cases of cases/NAME.py, as cases/NAME.json.

Run `python record.py NAME...` in an interpreter that has TensorFlow 1.15. Without a name, it records every table.
"""

import json
import sys

import observing
import tensorflow


def record(path):
    cases = observing.read_table(path)["CASES"]
    outcomes = {name: observing.outcome(name, case, tensorflow) for name, case in cases.items()}
    return "{\n" + ",\n".join(f"{json.dumps(name)}: {json.dumps(each)}" for name, each in outcomes.items()) + "\n}\n"


if __name__ == "__main__":
    tables = {path.stem: path for path in observing.TABLES}
    for name in sys.argv[1:] or tables:
        tables[name].with_suffix(".json").write_text(record(tables[name]))
