"""The arguments of `prove`, and `--prove` for `check` and `rewrite`."""

from probemark.cli.arguments.commands import EXIT_CODES, Commands, seconds, whole_number


def add_commands(commands: Commands) -> None:
    prove = commands.add(
        "prove", "judging.prove:prove_pair", "prove that two versions agree, or find an input that differs"
    )
    prove.epilog = EXIT_CODES
    prove.add_argument("old", metavar="OLD:TARGET", help="in a Python or a C file")
    prove.add_argument("new", metavar="NEW:TARGET")
    assume, width = "only inputs that meet this (repeatable)", "ints wrap at W bits (default: never; 32 in C)"
    prove.add_argument("--assume", metavar="EXPR", action="append", default=[], help=assume)
    prove.add_argument("--int-width", metavar="W", type=whole_number(8, 128), help=width)
    commands["check"].add_argument("--prove", action="store_true", help="`same` only with a proof")
    commands["rewrite"].add_argument("--prove", action="store_true", help="accept only a proved rewrite")
    for parser in (prove, commands["check"], commands["rewrite"]):
        add = parser.add_argument_group("the solver" if parser is prove else "the solver, with --prove").add_argument
        bound = "lengths, rounds and depth (default: 8, then deeper)"
        add("--bound", metavar="N", type=whole_number(1, 1024), help=bound)
        add("--no-minimize", action="store_true", help="report the solver's first counterexample")
        add("--cross-check", action="store_true", help="have cvc5 confirm the proof (needs the cvc5 extra)")
        add("--timeout", metavar="SECONDS", type=seconds, help="the solver's time for a target (default: 25)")
