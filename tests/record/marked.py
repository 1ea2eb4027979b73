"""Calls the library that is its argument from known lines. ctypes gives up the GIL, as PyTorch does."""
import contextlib
import ctypes
import sys
import threading
import time

call = ctypes.CDLL(sys.argv[1]).log_own_call


def größe():
    call()  # größe


def batches():
    yield call()  # batches


def load():
    time.sleep(0.3)  # load


def count():
    return sum([1 for _ in range(3_000_000) if _ < 0])  # count


class Model:
    def __init__(self):
        with contextlib.ExitStack() as stack:  # __init__
            stack.callback(call)


for _ in range(2):
    größe()
list(batches())
Model()
load()
count()
thread = threading.Thread(target=größe)
thread.start()
thread.join()
call()  # <module>
for cell in range(3):  # each one's code is freed, as a notebook's is
    exec(compile("\n" * cell + "call()", f"cell{cell}", "exec"))
