"""The tables, in SQL that both databases take. Names in braces stand for what they spell differently.

Each step of `MIGRATIONS` raises the format version by one. A released step never changes.
"""

MIGRATIONS: tuple[tuple[str, ...], ...] = (
    (
        # States are shared by the replies that left them unchanged.
        "CREATE TABLE states (digest TEXT PRIMARY KEY, body {blob} NOT NULL)",
        """CREATE TABLE links (
            client TEXT NOT NULL, key TEXT NOT NULL, digest TEXT NOT NULL,
            weight BIGINT NOT NULL, PRIMARY KEY (client, key)) {by_key}""",
        """CREATE TABLE edits (
            client TEXT NOT NULL, key TEXT NOT NULL, body {blob} NOT NULL, PRIMARY KEY (client, key))""",
        "CREATE TABLE spent_codes (code TEXT PRIMARY KEY, request TEXT NOT NULL)",
        """CREATE TABLE controls (
            number {serial}, conversation TEXT NOT NULL, action TEXT NOT NULL, text TEXT NOT NULL)""",
        "CREATE INDEX controls_by_conversation ON controls (conversation, number)",
        """CREATE TABLE conversations (
            id TEXT PRIMARY KEY, client TEXT NOT NULL, agent TEXT NOT NULL, title TEXT NOT NULL, project TEXT NOT NULL,
            pin TEXT NOT NULL, tainted INTEGER NOT NULL, calls INTEGER NOT NULL, withheld INTEGER NOT NULL,
            started DOUBLE PRECISION NOT NULL, updated DOUBLE PRECISION NOT NULL)""",
        "CREATE INDEX conversations_by_update ON conversations (updated)",
        """CREATE TABLE entries (
            number {serial}, id TEXT NOT NULL, time DOUBLE PRECISION NOT NULL, client TEXT NOT NULL,
            conversation TEXT NOT NULL, kind TEXT NOT NULL, summary TEXT NOT NULL, thread TEXT NOT NULL,
            agent TEXT NOT NULL, tool TEXT NOT NULL, verdict TEXT NOT NULL, outcome TEXT NOT NULL,
            risk DOUBLE PRECISION NOT NULL, drift DOUBLE PRECISION NOT NULL, run TEXT NOT NULL,
            detail {blob} NOT NULL)""",
        "CREATE INDEX entries_by_conversation ON entries (conversation, number)",
        "CREATE INDEX entries_of_note ON entries (outcome, number) WHERE outcome NOT IN ('', 'ran')",
        """CREATE TABLE approvals (
            id TEXT PRIMARY KEY, entry {blob} NOT NULL, expires DOUBLE PRECISION NOT NULL,
            held_until DOUBLE PRECISION NOT NULL, answer TEXT NOT NULL, note TEXT NOT NULL, operator TEXT NOT NULL)""",
        "CREATE TABLE operators (id TEXT PRIMARY KEY, until DOUBLE PRECISION NOT NULL)",
        """CREATE TABLE standing_rules (
            client TEXT NOT NULL, covers TEXT NOT NULL, summary TEXT NOT NULL, operator TEXT NOT NULL,
            time DOUBLE PRECISION NOT NULL, PRIMARY KEY (client, covers))""",
        "CREATE TABLE constants (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    ),
)
