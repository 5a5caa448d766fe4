"""The SimPy model: neighbour graph, cells, UEs, rounds, handover procedures and link failure."""
