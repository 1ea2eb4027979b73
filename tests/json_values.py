"""Prints each value of a JSON file on a line, as `devices.0.main_cause=gpu-full`.

An array also gives its length, as `devices.length=1`. Invalid JSON is an error.
"""

import json
import sys


def refuse(constant):
    raise ValueError(f"{constant} is not JSON")


def print_values(path, value):
    if isinstance(value, dict):
        for key, member in value.items():
            print_values(path + [key], member)
    elif isinstance(value, list):
        print_values(path + ["length"], len(value))
        for index, item in enumerate(value):
            print_values(path + [str(index)], item)
    else:
        print(".".join(path), value if isinstance(value, str) else json.dumps(value), sep="=")


sys.stdout.reconfigure(encoding="utf-8")
with open(sys.argv[1], encoding="utf-8") as file:
    print_values([], json.load(file, parse_constant=refuse))
