"""`make demo`: five practice projects, each run without the guard and then with it.

    agent ──▶ (guard) ──▶ model        scripted: `plans` says what it does with what it reads
      ├─ shell ──▶ a temporary copy of the project, and `internet`, which forwards nothing
      └─ MCP ────▶ `estate`, an ops server with its own audit log

`scenarios` holds what the user types and how harm is measured. `tour` runs them, `view` draws them, and `approval` asks
about a held call. `practice` makes the copies, for the tour and for the user's own agent.
"""
