"""The LMDB writer that `make lmdb` runs. It takes the arguments of `antnet lmdb`."""

import sys

from antnet.cli import main

if __name__ == "__main__":
    main(["lmdb", *sys.argv[1:]])
