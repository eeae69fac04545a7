"""`python -m mutagrad` is the `mutagrad` command."""

from .cli import main

if __name__ == "__main__":
    raise SystemExit(main())
