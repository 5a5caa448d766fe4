"""`python -m udn_sim`."""

from udn_sim.cli import main

if __name__ == "__main__":
    main()
