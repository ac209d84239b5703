"""The runner's helper behind `kernelgate import` and --exec. See docs/reference.md."""
from importers.command import main

if __name__ == "__main__":
    main()
