"""A guard between an agent and its model API.

    agent ──▶ hosts ──▶ provider
      request:   wires read it ─▶ guard follows the conversation, screens new outputs ─▶ wires patch it, if need be
      response:  text flows on; calls are held ─▶ effects ─▶ a judge assesses ─▶ policy decides ─▶ run or withhold

Imports point down this list:

    cli, console   views and controls; they decide nothing
    hosts          the mitmproxy addon and the agents' hooks
    guard          the three screening points: outputs, calls and replies
    store          states, history edits, approvals and the log
    judges         embedded and remote; each returns the same assessment
    harnesses      what each agent wraps around the user's words
    policy         the ladder, user rules, trust, secrets and self-protection
    state          what the guard remembers of a conversation
    effects        what a call would do, and to what
    wires          one module per API format
    conversation   the provider-neutral vocabulary
"""
