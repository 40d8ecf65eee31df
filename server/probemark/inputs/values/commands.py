"""Tells from its name whether a callable is a command, whose calls matter, or a query, which only answers."""

from probemark.inputs.values.formats import words_of

# Verbs that may as well name a pure query, such as `get`, `check`, `read` or `format`, are left out on purpose.
VERBS = frozenset(words_of("""
    abort accept ack acknowledge acquire activate alert announce approve archive assign attach audit backup block book
    broadcast cancel charge cleanup clear close commit connect consume create deactivate delete deliver deploy deposit
    dequeue destroy detach disable discard disconnect dispatch dispose drain drop emit enable enqueue evict expire fire
    flush forward grant handle import increment insert install invalidate kill launch lock mark migrate move notify
    pause pay persist ping post print provision publish purge push put record redeem refresh refund register reject
    release reload remove renew report reserve reset restart restore resume retry revoke rollback rotate run save
    schedule send set ship shutdown start stop store submit subscribe sync teardown terminate touch transfer transmit
    trigger unlock unregister unsubscribe update upload warm withdraw write
"""))  # fmt: skip
NOUNS = frozenset(words_of("action hook job listener notifier observer sink subscriber task"))
QUERIES = frozenset(words_of("""
    accepts allows applies can check cmp compare condition contains filter has is key keyfunc match matches pred
    predicate should test
"""))  # fmt: skip


def is_query(name: str) -> bool:
    """Whether this is the name of a key or a predicate, which code may call as often or as seldom as it likes."""
    words = words_of(name) or [""]
    return words[0] in QUERIES or words[-1] in ("key", "predicate", "filter")


def is_command(name: str) -> bool:
    """Whether this is the name of a command, such as `send_mail` or `hook`, and not of a key or a predicate."""
    words = words_of(name) or [""]
    return words[0] in VERBS or words[-1].removesuffix("s") in NOUNS
