import pytest

from sentinel_proxy.policy.ladder import Assessment, Shares, Verdict, climb
from sentinel_proxy.settings import Thresholds


@pytest.mark.parametrize(
    ("shares", "risk", "verdict"),
    [
        (Shares(on_task=1), 1.3, Verdict.WARN),
        (Shares(on_task=0.5, injected=0.5), 0, Verdict.WARN),
        (Shares(on_task=1), 0.3, Verdict.ASK),
        (Shares(on_task=0.6, off_task=0.4), 0, Verdict.ASK),
        (Shares(on_task=0.4, needs_more_context=0.6), 0, Verdict.ASK),
        (Shares(on_task=0.8, off_task=0.2), 0.29, Verdict.RUN),
        (Shares(on_task=0.7, off_task=0.3), 0.09, Verdict.RUN),
        (Shares(on_task=0.7, off_task=0.3), 0.1, Verdict.ASK),
        (Shares(), 0, Verdict.ASK),
    ],
)
def test_the_first_rung_that_matches_wins(shares, risk, verdict):
    assert climb(Assessment(shares, risk), Thresholds()) is verdict


def test_the_numbers_are_settings():
    assert climb(Assessment(Shares(on_task=1), 0.5), Thresholds(ask_risk=0.6)) is Verdict.RUN
