"""`python -m irdump`."""

from irdump.cli.main import run

if __name__ == "__main__":
    run()
