"""Models give dicts their keys and fields their bounds, and nothing that they forbid raises an alarm."""

import pytest

from probemark import tuning

FIELDS = "    sku: str\n    units: int\n    gift: bool\n"
MODELS = {
    "pydantic": f"from pydantic import BaseModel\nclass Order(BaseModel):\n{FIELDS}",
    "dataclass": f"import dataclasses\n@dataclasses.dataclass\nclass Order:\n{FIELDS}",
    "typed dict": f"import typing\nclass Order(typing.TypedDict):\n{FIELDS}",
}


@pytest.mark.parametrize(
    ("model", "units"),
    [
        ("pydantic", "Order.model_validate(data).units"),
        ("dataclass", "Order(gift=False, **data).units"),
        ("typed dict", "list(Order(**data).items()).count(('gift', True)) * 9"),
    ],
)
def test_a_dict_has_the_keys_of_the_model_that_it_feeds(repo, model, units):
    result = repo.diff(f"{MODELS[model]}def f(data: dict): return {units} «>→>=» 9", "changed", budget=0.3)
    assert "'units'" in str(result["differences"][0])


@pytest.mark.parametrize(
    "field",
    ["str | None = Field(None, max_length=«70→71»)", "int = Field(«gt→ge»=1234)"],
)
def test_a_field_is_tried_around_the_bounds_of_both_versions(repo, field):
    repo.changed(f"from pydantic import BaseModel, Field\nclass Form(BaseModel):\n    value: {field}", "Form")


ALIASED = """
    from {library} import BaseModel, Field
    class Trip(BaseModel):
        start: str = Field({alias})
        seats: int = Field(gt=0)
    def f(trip: Trip): return «max(1, (trip.seats + 3) // 4)→{edited}»
"""
ALIASES = [
    ("pydantic", "alias='from'"),
    ("pydantic", "validation_alias='start-at'"),
    ("pydantic.v1", "alias='class'"),
]


@pytest.mark.parametrize(("library", "alias"), ALIASES)
def test_a_model_with_an_awkward_alias_is_built(repo, library, alias):
    result = repo.changed(ALIASED.format(library=library, alias=alias, edited="trip.seats // 4 + 1"))
    assert "Trip(**{" in result["differences"][0]["call"]


@pytest.mark.parametrize(("library", "alias"), ALIASES[::2])
def test_a_value_that_the_model_forbids_raises_no_alarm(repo, library, alias):
    marked = ALIASED.format(library=library, alias=alias, edited="(trip.seats + 3) // 4")
    assert repo.diff(marked, "unverified")["reason"] == "unobserved"  # Only a forbidden value needs the `max`.


def test_a_stand_in_for_a_class_that_can_be_built_raises_no_alarm(repo, monkeypatch):
    monkeypatch.setitem(tuning.STAND_IN_WEIGHTS, "project class", 5)
    marked = """
        class Load:
            kilos: int
            def __init__(self, kilos: int):
                self.kilos = max(kilos, 1)
        def f(load: Load): return «max(1, load.kilos)→load.kilos»
    """
    repo.diff(marked, "same")


@pytest.mark.parametrize(
    "marked",
    [
        "def f(words: list[str]«, len=len→»): return [len(word) for word in words]",
        "import math\ndef f(n: int, floor=math.floor): return «floor→math.floor»(n / 2)",
        "SIZES = {'a': 1}\ndef f(key: str, SIZES=SIZES): return «SIZES.get(key)→{'a': 1}.get(key)»",
    ],
)
def test_a_parameter_that_only_binds_a_default_is_not_passed(repo, marked):
    repo.diff(marked, "same")


def test_an_option_named_like_its_default_is_passed(repo):
    repo.changed("limit = 3\ndef f(n: int, limit=limit): return min(n, «limit→3»)")
