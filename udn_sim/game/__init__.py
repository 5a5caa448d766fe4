"""The paper's abstract bandit, played by the same policy classes as the network."""
