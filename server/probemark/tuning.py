"""The one table of values that steer how hard, and where, probemark searches.

Changing one changes how soon something is found, and never what counts as a difference or as evidence. Addresses do
not depend on any of them. Measure a change with the benchmarks before you keep it.
"""

# Generating inputs. A name that ends in CHANCE is a probability.


# Searching.
CALLS_PER_SECOND = 2000  # The rate at which a budget in calls is worth a budget in seconds.
LONGEST_OVERRUN = 3  # Times its seconds that a budget may last on a busy machine.
WAITS_PER_OWN_WAIT = 2  # Only our own waits for a core are known. The workers are held up about as long again.
SEARCH_STEPS = 30_000  # For each input. One that needs more is tried again with patience, if it matters.
SEARCH_INPUT_SECONDS = 0.25
LONGEST_INPUT = 20_000  # In characters.
FIRST_BATCH, LARGEST_BATCH = 16, 96
FIRST_SHRINK_BATCH, SHRINK_BATCH = 8, 20
INPUTS_PER_FORK = 1500
WORK_AHEAD_AFTER = 100  # Inputs. From then on the next batch is made while one runs.
PATIENCE = 2500  # For each second of budget, so many inputs in a row may reach nothing new.
STALLED_AFTER = 150  # Inputs in a row that reach nothing new.
WIDEN_AFTER, WIDEN_AFTER_FAILURES = 1200, 60  # Inputs in all, if some have returned, and if none has.
FEWEST_TO_SURVEY = 100
NEAR, NEAR_AT_FIRST, NEAREST = 160, 25, 4  # How many of the symbols that a target uses are followed.
MOST_SYMBOLS_READ, MOST_GUARDED_SITES = 80, 20  # For the constants that they mention.
MOST_WAYS_THROUGH_CALLERS = 10
THROUGH_CALLER_CHANCE = 0.6
KEEP_VALUES_CHANCE = 0.2  # Of an input that reached nothing new.
TRACE_AGAIN_CHANCE, TRACE_REJECTED_CHANCE, MOST_TO_TRACE = 0.08, 0.3, 8
MOST_STEERED, FEW_STEERED = 40, 3  # Variations of one traced input, if it is promising, and if not.
SHORT_QUEUE, LONG_QUEUE = 60, 300
LARGE_NUMBER, SHUN_CHANCE, SHUN_POWER = 2000, 0.3, 0.7  # After a large number hangs, the limit is this power of it.
GUESSWORK_WEIGHTS = (1, 1, 0.4, 0.06)  # Of a case in the corpus, as are the next four.
FAILURE_WEIGHT, TYPE_MISMATCH_WEIGHT, INDIRECT_WEIGHT, DIVERGED_WEIGHT = 0.3, 0.1, 0.25, 3
LONG_SETUP = 150  # Characters that halve a case's weight.
NOVEL_PICK_CHANCE, NOVEL_PICK_CHANCE_AT_EDIT = 0.45, 0.3  # Otherwise a case of a rare path is varied.
MOST_PATHS, CASES_PER_PATH, OFFERS_PER_WEIGHING, RARITY_POWER = 300, 8, 100, 0.35


def queue_chance(tried: int) -> float:
    """The chance that the next input is a queued one: an example, or a steered variation."""
    return 0.7 if tried < 100 else 0.4


def fresh_chance(tried: int, has_run_edit: bool) -> float:
    """The chance that an input which is not queued is made afresh, and is no variation."""
    if tried < 150:
        return 0.55
    return 0.2 if has_run_edit else 0.3


def path_weight(edited_sites: int, approach_sites: int) -> float:
    """How much a path is favoured for running so many edited sites, and so many on the way to them."""
    return (4 if edited_sites else 1) + min(edited_sites, 6) / 2 + min(approach_sites, 6)


def replacement_chance(length: int) -> float:
    """The chance that an input of so many characters replaces one of those kept for its path."""
    return 30 / (length + 60)


# Judging.
FIRST_ANSWER_SECONDS, FIRST_ANSWER_SHRINK_SECONDS, FIRST_ANSWER_PATIENCE = 0.12, 0.012, 300
MOST_FIRST_ANSWERS = 12
PATIENCE_ONCE_COVERED = 900  # In place of PATIENCE, once the whole edit has run.
COVERAGE_CHECK_AFTER = 50  # Inputs in a row that reach nothing new.
MORE_AFTER_A_DIFFERENCE, PATIENCE_AFTER_A_DIFFERENCE = 250, 1000
SHRINK_SECONDS = 0.6
MOST_DIFFERENCES, ATTEMPTS_PER_KIND = 3, 4
MUCH_PLAINER = 25  # In cost. A kind of difference that is known is followed up again only for such an input.
ASPECT_COST = 4  # For each step down the order of aspects, when differences are ranked.
FOLLOW_UP_SECONDS = 4.0  # For the mismatches that are left when the search ends.
REPLAY_SECONDS, SCREEN_SECONDS = 3.0, 10.0  # At least, for recorded calls.
MOST_RECORDED_EXAMPLES, MOST_RECORDED_WAYS_IN, MOST_SLOW_RECORDINGS = 24, 900, 3
MOST_HELPERS = 6  # That are run for the sake of one caller.
MOST_SOLVED_TARGETS, LEAST_SOLVER_SECONDS = 12, 6.0
REACH_BUDGETS = 5  # Times the usual budget.
MERGE_SHRINK_SECONDS = 2.0


# Mint.


# Repair and policies.
