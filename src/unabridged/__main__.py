"""Lets `python -m unabridged` and `torchrun -m unabridged` run the command."""

from unabridged.cli.app import main

if __name__ == "__main__":
    main()
