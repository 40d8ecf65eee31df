"""`conform` and `mint --policy`."""

from pathlib import Path
from random import Random

import pytest

from harness import run, source

EXAMPLE = Path(__file__).parents[2] / "examples/policy"
POLICY, CODE = ((EXAMPLE / name).read_text() for name in ("discount.toml", "discounts.py"))
SHIPPING = """
    version = 1
    target = "shop/post.py:Post.fee"
    call = "Post(zone).fee(kilos, express)"
    [terms]
    area = { parameter = "zone", values = { home = { expression = "Zone.HOME" }, far = { expression = "Zone.FAR" } } }
    weight = { parameter = "kilos", min = 0, step = 0.1 }
    urgent = { parameter = "express" }
    [outcomes]
    refused = { raises = "ValueError" }
    flat = 4.5
    by_weight = { expression = "kilos * 3" }
    [[rules]]
    when = "weight is over 31.5"
    then = "refused"
    [[rules]]
    when = "area is home and not urgent and weight is between 0 and 2"
    then = "flat"
    [[rules]]
    then = "by_weight"
"""
POST = """
    import enum
    from decimal import Decimal

    Zone = enum.Enum("Zone", "HOME FAR")
    HEAVIEST = «30.0→31.5»

    class Post:
        def __init__(self, zone):
            self.zone = zone

        def fee(self, kilos, express):
            if kilos > HEAVIEST:  # The van's limit.
                raise ValueError(kilos)
            if self.zone is Zone.HOME and not express and kilos «<→<=» 2:
                return Decimal("4.50")
            return kilos * 3
"""


def conform(repo, *words, policy="discount.toml"):
    return repo.judge("conform", policy, *words, budget=10)


def test_a_divergence_is_told_in_both_vocabularies_and_mended_in_the_files_own_form(repo):
    saved = b"\xef\xbb\xbf" + CODE.replace("    ", "\t").replace("\n", "\r\n").encode()
    repo.write({"discounts.py": saved, "rules é/discount.toml": POLICY.replace("\n", "\r\n").encode("utf-16")})
    repo.commit({})
    done = conform(repo, policy="rules é/discount.toml")
    [found] = done.json["divergences"]
    assert (done.code, (repo.root / "discounts.py").read_bytes()) == (1, saved)
    assert {key: found[key] for key in ("call", "policy", "code", "rule", "terms")} == {
        "call": "discount('gold', 51)",
        "policy": "gets_discount",
        "code": "False",
        "rule": 1,
        "terms": {"member_tier": "premium", "order_spend": "51"},
    }
    conform(repo, "--write", policy="rules é/discount.toml")
    assert (repo.root / "discounts.py").read_bytes() == saved.replace(b"100", b"50")
    done = conform(repo, policy="rules é/discount.toml")
    assert (done.code, done.json["divergences"], done.json["repair"]) == (0, [], None)


@pytest.mark.parametrize(
    ("body", "call", "mended"),
    [
        ("return rank == 'gold' and amount > 50 and amount != 7 * 111", "('gold', 777)", None),
        ("return amount > 50", "('bronze', 51)", 'return amount > 50 and rank == "gold"'),
        ("return rank == 'gold' and amount >= 51.0", "('gold', 50.01)", None),
        ("return len(rank) * amount", "('gold', 51)", 'if rank == "gold" and amount > 50:'),
    ],
)
def test_the_codes_own_boundaries_are_swept_and_every_mend_passes_a_new_sweep(repo, body, call, mended):
    repo.write(
        {
            "discount.toml": POLICY,
            "discounts.py": f"def discount(rank, amount{': float' * ('.0' in body)}):\n    {body}",
        }
    )
    answer = conform(repo, "--write").json
    assert f"discount{call}" in [item["call"] for item in answer["divergences"]]
    assert (mended or "") in answer["repair"]["source"]
    assert conform(repo).code == 0


def test_a_method_with_an_enum_a_formula_and_an_exception_needs_two_edits(repo):
    before, after = (
        source(POST).replace("«30.0→31.5»", a).replace("«<→<=»", b) for a, b in (("30.0", "<"), ("31.5", "<="))
    )
    repo.write({"shop/post.py": before, "post.toml": SHIPPING})
    answer = conform(repo, policy="post.toml").json
    assert {item["rule"] for item in answer["divergences"]} == {2, 3}
    assert answer["repair"]["source"] == after


def test_what_was_not_checked_is_said(repo):
    repo.write({"discount.toml": POLICY})
    repo.write(
        {"discounts.py": CODE.replace("100", "50").replace("# The", "if rank == 'silver':\n        return 1\n    #")}
    )
    answer = conform(repo).json
    assert answer["unreached_lines"] == [3] and "also tests member_tier for 'silver'" in answer["message"]
    repo.write({"discounts.py": f"def discount(rank, amount):\n    open({str(repo.root / 'log')!r}, 'w')"})
    assert conform(repo).code == 3
    repo.write({"discounts.py": "def discount(ranks, amount):\n    return True"})
    assert "Did you mean ranks?" in run("conform", "discount.toml", "--python", repo.python).err


def test_a_witness_is_not_overruled(repo):
    repo.write({"discount.toml": POLICY, "discounts.py": CODE})
    repo.judge("witness", "add", "discounts.py:discount", "--call", "discount('gold', 60)", "--run")
    assert repo.judge("conform", "discount.toml", "--write", budget=0.2).json["repair"] is None
    assert (repo.root / "discounts.py").read_text() == CODE


def test_mint_writes_the_rules_and_overwrites_nothing(repo):
    repo.write({"discount.toml": POLICY.replace('"gold"', "'go\"); import os #'")})
    done = repo.judge("mint", "--policy", "discount.toml").json["done"]
    assert (done["questions"], done["divergences"], done["address"][:4]) == (0, [], "pm1:")
    written = {}
    exec((repo.root / "discounts.py").read_text(), written)
    assert [written["discount"]('go"); import os #', amount) for amount in (50, 50.5)] == [False, True]
    assert "already written" in run("mint", "--policy", "discount.toml").err
    repo.write(
        {"cents.py": 'from decimal import Decimal\n\n\ndef discount(amount: Decimal, rank):\n    """Ours."""\n    ...'}
    )
    repo.judge("mint", "--policy", "discount.toml", "--out", "cents.py")
    assert "amount > Decimal(" in (repo.root / "cents.py").read_text()


def problems(repo, text):
    repo.write({"p.toml": text})
    done = run("conform", "p.toml", "--lint", "--json")
    assert done.code in (0, 1), done.err
    return [(item["kind"], item["line"], item["message"]) for item in done.json["problems"]]


@pytest.mark.parametrize(
    ("old", "new", "kind", "line", "words"),
    [
        (
            'then = "no_discount"',
            'when = "order_spend is under 50"\nthen = "no_discount"',
            "gap",
            16,
            "order_spend is 50.",
        ),
        (
            'when = "member_tier is premium and order_spend is over 50"\n',
            "",
            "shadowed",
            15,
            "rule 1 always comes first",
        ),
        ("over 50", "over 50 and order_spend is under 9", "shadowed", 12, "nothing meets"),
        ("is premium", "is premum", "unknown", 12, "Did you mean premium?"),
        ('then = "no_discount"', 'then = "no_discont"', "unknown", 16, "Did you mean no_discount?"),
        ("order_spend = 60", "order_spend = 50", "example", 19, "rule 2 (otherwise) gives no_discount, but it expects"),
        ("over 50", "over $50", "invalid", 12, "not a number"),
        ("over 50", "over 50 or " + "(" * 30, "invalid", 12, "nested"),
        ("over 50", "one of 1,000, 2,000", "invalid", 12, "Write 1000 or 1, 000"),
        ("version = 1", "version =\N{NO-BREAK SPACE}1", "invalid", 1, r"Correct 'version =\xa01'"),
        ("version = 1", "version = 2", "invalid", 1, "newer probemark"),
        ("[outcomes]", "[outcomes", "invalid", 8, "TOML"),
    ],
)
def test_lint(repo, old, new, kind, line, words):
    assert problems(repo, POLICY) == []
    assert any(found[:2] == (kind, line) and words in found[2] for found in problems(repo, POLICY.replace(old, new)))


def test_random_conditions_mean_what_python_means_and_damage_is_never_a_fault(repo):
    rng, signs = Random(0), {"over": ">", "at least": ">=", "under": "<", "at most": "<=", "exactly": "==", "not": "!="}

    def condition(depth):
        if not depth or rng.random() < 0.3:
            word, number = rng.choice(list(signs)), rng.randrange(58, 63)
            return f"order_spend is {word} {number}", f"60 {signs[word]} {number}"
        shape = rng.choice(["{} and {}", "{} or {}", "not ({} or {})", "({} and {})"])
        return [shape.format(*parts) for parts in zip(condition(depth - 1), condition(depth - 1), strict=True)]

    for _ in range(40):
        words, python = condition(3)
        found = problems(repo, POLICY.replace("member_tier is premium and order_spend is over 50", words))
        assert any(kind == "example" for kind, _, _ in found) != eval(python), words
    pieces = ["", "1", "[]", "{}", '"x"', "true", "nan", "[[1]]", "1979-05-27", "{ raises = 1 }"]
    lines = POLICY.split("\n")
    for index in (index for index, line in enumerate(lines) if " = " in line):
        for piece in pieces:
            problems(
                repo, "\n".join([*lines[:index], f"{lines[index].partition(' = ')[0]} = {piece}", *lines[index + 1 :]])
            )
