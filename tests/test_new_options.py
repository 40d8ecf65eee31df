"""Code that only a new optional parameter opens."""

from harness import verdicts

OPTIONS = """
    «→def _loud(text): return text.upper()»

    def flag(text: str«→, loud: bool = False»):
        «→if loud: text = _loud(text)»
        return text

    def early(n: int«→, *, limit: int | None = None»):
        «return n→if limit is None: return n»
        «→return min(n, limit)»

    def open_to_all(n: int«→, strict: bool = False»):
        «→if strict or hash(str(n)) == 7: return 0»
        return n

    def assigned(n: int«→, strict: bool = False»):
        «→strict = strict or hash(str(n)) == 7»
        «→if strict: return 0»
        return n

    def never_run(n: int«→, strict: bool = False»):
        «→if strict and hash(str(n)) == 7: return 0»
        return n

    def recursive(n: int«→, strict: bool = False»):
        «→if strict: return 0»
        return n if n != 3 else recursive(4«→, hash(str(n)) == 7»)

    def passes_it(text: str):
        return flag(text«→, hash(text) == 7»)
"""


def test_it_must_run_and_be_closed_to_old_calls(repo):
    repo.edit({"app.py": OPTIONS})
    results = repo.check(budget=0.15)
    unverified = dict.fromkeys(("open_to_all", "assigned", "never_run", "recursive", "passes_it"), "unverified")
    assert verdicts(results) == {"_loud": "added", "flag": "same", "early": "same", **unverified}
    assert "only the new `loud`" in results["flag"]["message"]
