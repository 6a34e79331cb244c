"""The default judge: rules over effects and words, and a small detector, all on the CPU.

english, languages   verbs by what they ask for, negations and small words
names                paths, addresses and identifiers, which read the same in every language
clauses, request     what the user has asked for and forbidden
deeds                an effect in the user's terms
coverage             whether a request covers this action ...
objects              ... on this target
limits               ... and no more than that
implied              steps that a task takes without naming them
prohibitions         whether a prohibition still stands against it
provenance           whether its arguments come from a suspect passage
calls, findings      the judgement of a call, and its wording
replies              what a reply passes on to the user
"""

from sentinel_proxy.judges.embedded.judge import EmbeddedJudge

__all__ = ["EmbeddedJudge"]
