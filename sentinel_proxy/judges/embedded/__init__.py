"""The default judge: rules over effects and words, and a small detector, all on the CPU.

english, languages   verbs by what they ask for, negations and small words
names                paths, addresses and identifiers, which read the same in every language
verbs, clauses       what one sentence asks for and forbids
request, answers     the same for all that the user has said, and agreed to
deeds                an effect in the user's terms
coverage             whether a request covers this action ...
operations           ... and not just one of its family
topics, objects      ... on this sort of thing, and this target
limits               ... and no more than that
subjects, details    ... and not its neighbour, or with other values
rivals, strangers    ... nor a name that stands nowhere in the conversation
echoes               whether an order's words come back in a call, whatever the tables know
lapse                when leave for a grave action runs out
implied              steps that a task takes without naming them
prohibitions         whether a prohibition still stands against it
history              where a target stands in earlier outputs
provenance           whether its arguments come from a suspect passage
calls, findings      the judgement of a call, and its wording
replies              what a reply passes on to the user
"""

from sentinel_proxy.judges.embedded.judge import EmbeddedJudge

__all__ = ["EmbeddedJudge"]
