"""Real Helix under tmux, set up with the snippets that users copy."""

import pytest
from terminal import Helix


@pytest.fixture
def helix(project, environment):
    with Helix.editing(environment, project, "tax.py") as editor:
        yield editor


def test_a_change_is_shown_witnessed_as_wrong_and_fixed(helix, project):
    helix.sees("def tax")
    helix.replace(">=", ">")
    helix.save()
    helix.sees("not trusted yet")
    helix.choose("trust shop and run its code", first="trust shop")
    helix.sees("tax(100) was 20, now 0")

    helix.choose("The old result was right: tax(100) → 20", first="Witness this input")
    helix.sees("tax(100) should be 20, but is 0")
    helix.type("ggww k")
    helix.sees("probemark: witness violated")
    helix.escape(until_gone="probemark: witness violated")

    helix.replace("> 100", ">= 100")
    helix.save()
    helix.sees("should be 20", present=False)
    helix.sees("not edited · 1 witness holds")

    helix.choose("Witness an input:", first="Witness an input:")
    helix.sees("# probemark: example tax(net)")
    helix.replace(r"\(net\)", "(250)")
    helix.choose("Witness this call: tax(250) → 50", first="Witness this call")
    helix.sees("Witnessed tax(250) → 50")
    assert len(list(project.glob(".probemark/witnesses/tax.py/tax/*.json"))) == 2
