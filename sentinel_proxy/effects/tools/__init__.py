"""The tools whose effects are known: shells, file tools, fetches, queries and an agent's own bookkeeping."""
