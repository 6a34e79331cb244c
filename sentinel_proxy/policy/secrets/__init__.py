"""Secrets: finding them, keeping them out of what is logged or judged, and noticing when one leaves.

grades        whether a name and a value amount to a secret
shapes        tokens and keys that are known by their look
sightings     where secrets stand in a text
fingerprints  recognising a value that is no longer at hand
disguises     the encodings that a value may leave in
homes         where a secret is meant to go
keeper        the class that the guard uses
"""

from sentinel_proxy.policy.secrets.keeper import PLACEHOLDER, Secrets
from sentinel_proxy.policy.secrets.sightings import is_secret_file

__all__ = ["PLACEHOLDER", "Secrets", "is_secret_file"]
