"""`python -m udn_sim`."""

from udn_sim.cli import program

if __name__ == "__main__":
    program()
