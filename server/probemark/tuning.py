"""The one table of values that steer how hard, and where, probemark searches.

Changing one changes how soon something is found, and never what counts as a difference or as evidence. Addresses do
not depend on any of them. Measure a change with the benchmarks before you keep it.
"""

# Generating inputs. A name that ends in CHANCE is a probability.
# A BY_REJECTION pair is a probability, and what is added to it if the baseline rejects every input. WEIGHTS are
# relative. Any other tuple is drawn from evenly, so an entry that is repeated is more likely.

# - Whole inputs, and the arguments of a call.
NODES_PER_INPUT = 70  # Past this, containers are empty and options are left out.
DEEPEST_VALUE = 5
PLAIN_INPUT_BY_REJECTION = (0.2, 0.4)
OTHER_SEED_CHANCE = 0.7
SEEDS = 200
CALL_RETURNED_FUNCTION_CHANCE = 0.7
SINGLE_CALL_CHANCE = 0.95
REPEATED_CALLS = (2, 3)
EXAMPLE_CALL_CHANCE = 0.3
OPTION_CHANCES = (0, 0.3, 0.5, 0.9)  # One is drawn for a call, and holds for each of its optional parameters.
USUAL_OPTIONS = 4  # With more optional parameters than this, each is given less often.
OPTION_FACTORS = {"plain": 0.6, "nested": 0.6, "plain and nested": 0.1}
USED_OPTION_CHANCE = 0.4  # At least, for an option that is named like an attribute that the target reads.
VARIADIC_CHANCE = 0.3
USED_KEYWORD_WEIGHT = 9

# - Learning from what the baseline accepts.
REJECTION_WINDOW = 50  # In inputs.
MOST_ACCEPTED_VALUES = 60  # For each slot or class.
REUSE_VALUE_BY_REJECTION = (0.05, 0.7)
REUSE_IN_MUTATION_BY_REJECTION = (0.05, 0.1)
REUSE_INSTANCE_BY_REJECTION = (0.25, 0.5)
SUCCESS_RATE = {"first": 0.7, "least": 0.04, "decay": 0.9}
UNLIKELY_TYPE_FACTORS = {"BLIND": 0.6, "STRAY": 0.25}  # By `Guesswork`, until the search is stuck.
NONE_FACTOR = 0.4
FAILING_SLOT_RATE = 0.2  # When a slot's guessed types are accepted less often than this, a stand-in is tried.

# - Types and containers.
ELEMENT_WEIGHTS = {"int": 6, "str": 2.5, "float": 0.7, "int pair": 0.6, "str and int": 0.4}
HASHABLE_WEIGHTS = {"str": 4, "int": 4, "none": 1, "float": 0.5, "bool": 0.3}
MIXED_WEIGHTS = {
    "int": 4, "str": 4, "float": 1.2, "none": 2, "bool": 0.8, "list": 2.5, "tuple": 0.7, "dict": 1.3, "bytes": 0.5,
    "set": 0.3, "callable": 0.3, "type": 0.2,
}  # fmt: skip
SAME_ELEMENT_TYPE_CHANCE = 0.85
SEQUENCE_WEIGHTS = {"list": 6, "tuple": 1}
ITERABLE_WEIGHTS = {"list": 6, "tuple": 1, "iterator": 2}
CONTAINER_LENGTHS = (0, 1, 1, 1, 2, 2, 2, 3, 3, 3, 4, 5, 8)
NESTED_CONTAINER_LENGTHS = (0, 1, 1, 1, 2, 2, 2, 3, 3, 3)
DEEP_CONTAINER_LENGTHS = (0, 1, 1, 1, 2, 2)
CONSTANT_AS_LENGTH_CHANCE = 0.06
COUNTING_LIST_CHANCE = 0.15
OPTIONAL_KEY_CHANCE = 0.7

# - Objects and callables.
INSTANCE_WEIGHTS = {"construct": 6, "subclass": 1.5, "factory": 2, "constant": 1.5, "example": 4, "implement": 1}
NO_CONSTRUCTOR_WEIGHT = 6  # For "subclass" or "implement", when it takes the place of "construct".
STAND_IN_WEIGHTS = {"protocol": 3, "project class": 0.01, "library class": 0.5, "never built": 2}
OWN_CONSTRUCTOR_CHANCE = 0.85
SAME_OBJECT_CHANCE = 0.2
RECEIVER_HISTORY_LENGTHS = (0, 0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 6)
ARGUMENT_HISTORY_LENGTHS = (1, 1, 2, 3)
HISTORY_CHANCES = {"unchanging receiver": 0.1, "argument": 0.3, "plain argument": 0.12}
ONE_METHOD_HISTORY_CHANCE = 0.3
TARGET_IN_HISTORY_CHANCE = 0.25
STEP_WEIGHTS = {"property": 0.05, "setter": 0.3, "deleter": 0.2, "writes attributes": 1.0, "writes other": 0.3}
STEP_FACTORS = {"writes what the target reads": 5, "no parameters": 0.3}
LEAST_STEP_WEIGHT = 0.03
CHANGING_STEP_WEIGHT = 0.25  # A class with a step above this weight is taken to have state.
HIDDEN_CHANGE_CHANCE = 0.1
READ_STATE_CHANCES = {"after method": 0.3, "after history": 0.7, "after constructor": 0.3}
ASSIGN_BY_REJECTION = (0.25, 0.4)
ASSIGNED_ATTRIBUTES = {"share of many": 0.9, "count of few": 1.5}
RAISING_CALLABLE_CHANCES = {"code catches": 0.25, "otherwise": 0.06}
CAUGHT_EXCEPTION_CHANCE = 0.6
COMPUTING_CALLABLE_CHANCE = 0.75
OWN_PATTERN_CHANCE = 0.8  # That an `re.Match` comes from a pattern in the target's file.
USER_CLASS_CHANCE = 0.5  # Where any class will do, and not a built-in one.

# - Numbers, dates and texts.
EXAMPLE_VALUE_CHANCE = 0.35
VARY_EXAMPLE_CHANCE = 0.4
MATCH_PATTERN_CHANCE, FITTING_MOMENT_CHANCE = 0.6, 0.8
EARLIER_VALUE_CHANCES = {"str": 0.4, "date": 0.4, "datetime": 0.4, "other": 0.25}
EARLIER_OF_SAME_NAME_CHANCE = 0.7
EARLIER_UNVARIED_CHANCES = {"str": 0.75, "other": 0.5}
PLAIN_INTEGER_CHANCE = 0.8
CONSTANT_TIER_WEIGHTS = (4, 4, 3)  # Constants in the edit, in the target, and near it.
CONSTANT_CHANCE = 0.3
CONSTANT_UNVARIED_CHANCE = 0.5
CONSTANT_AS_SIZE_CHANCE = 0.5
NUMBER_CHANCES = {"named range": 0.7, "named count": 0.5, "odd float": 0.04, "whole": 0.3, "usual fraction": 0.55}
INTEGER_WEIGHTS = {"small": 62, "medium": 16, "round": 12, "large": 6, "huge": 4}
NUMBER_MUTATIONS = (*["step"] * 5, *["scale"] * 3, "add", "subtract", "multiply", "replace")
TIME_CHANCES = {"notable day": 0.4, "zone": 0.2, "shift": 0.8, "negative duration": 0.15}
DURATION_WEIGHTS = {"below a second": 10, "units": 45, "notable": 45}
TEXT_WEIGHTS = {"plain": 16, "awkward": 5, "piece": 57, "varied piece": 10, "joined pieces": 10, "long": 2}
PIECE_WEIGHTS = {"text": 5, "pattern": 5, "sample": 3, "time format": 1, "named": 5, "subject": 2, "any": 1.5}
TOKEN_WEIGHTS = {"text": 45, "separator": 10, "mark": 20, "awkward": 10, "plain": 15}
JOINED_PIECES = (2, 2, 3, 4)
TEXT_CHANCES = {"separator": 0.5, "character last": 0.7, "piece last": 0.6, "leading digit": 0.4, "valid UTF-8": 0.9}
TEXT_MUTATIONS = (
    "case", "add character", "add piece", "cut", "code or digits", "digits", "delete", "repeat", "code or token case",
    "replace", "code or replace", "splice", "insert token", "insert piece", "lengthen",
)  # fmt: skip
MATCH_WEIGHTS = {"varied": 15, "inside more text": 10, "exact": 75}
PATTERN_CHANCES = {"tidy": 0.6, "other case": 0.3, "write look-around": 0.5}
PATTERN_REPEAT_CHANCES = (0.15, 0.5, 0.5, 0.85)  # One is drawn for a text, and holds for each of its repetitions.
PATTERN_EXTRA_REPEATS = (1, 1, 1, 1, 1, 2, 2, 2, 3, 3, 5, 7, 12)

# - Varying an input.
MUTATIONS_PER_INPUT = (1, 1, 1, 1, 2, 2, 3)
DROP_HISTORY_CHANCES = {"function": 0.7, "method": 0.15}
MUTATION_PLACE_FACTORS = {"last call": 2, "omit": 0.3, "pair": 0.3, "call": 0.3, "table": 4}
REMAKE_UNLIKELY_CHANCE = 0.3
RECEIVER_MUTATION_CHANCES = {"borrow": 0.25, "remake": 0.25}
VALUE_MUTATION_CHANCES = {"remake": 0.2, "borrow": 0.1, "start from peer": 0.2, "peer unvaried": 0.6}
MUTATE_SEED_CHANCE = 0.5
CONTAINER_MUTATIONS = ("insert", "insert", "repeat", "repeat", "delete", "shuffle", "reverse or cut", "double")
HISTORY_MUTATIONS = ("insert", "insert", "insert", "repeat", "delete", "read state")
LONGEST_CONTAINER = 150
LONGEST_HISTORY = 12
MOST_STEERED_LITERALS = 24
SAMPLES_PER_PATTERN = 10

# - Aiming inputs at the clues of an edit.
AIM_AFTER = 48  # Inputs. A difference that plain ones show is then found with a plain one.
AIM_AGAIN_CHANCE = 0.03  # That a known case is picked to be aimed, when none is left.
MOST_PENDING_AIMS, AIMS_IN_TURN = 400, 40  # Kinds of variation that wait, and the first ones, which take turns.
MOST_AIMED_PLACES = 6  # In one case.
SMALLEST_SIZE, LARGEST_SIZE, MOST_SIZES = 5, 20_000, 6  # Of the edit's numbers that are taken for lengths.
SIZE_PAST_RECURSION = 1500  # Python allows 1000 frames unless it is told otherwise.
MOST_STRETCHED_PER_SIZE = 8
LONG_ITEMS_PER_SEARCH, ITEMS_PER_LONG_INPUT, ITEMS_PER_UNFINISHED = 300_000, 400, 50_000
MOST_EDITED_ROWS, LONGEST_EDITED_ROW, LONGEST_LIVE_TABLE = 24, 8, 20_000
MOST_AIMED_ERRORS, MOST_NEARBY_ERRORS, MOST_FAILURES = 8, 3, 20
ARGUMENT_VECTORS, SHARED_TEXTS = 20, 8  # For each case.
FEWEST_DIGITS_IN_CODE = 4
COUNTED_COMMAND_CHANCE = 0.6

# - Inferring what a parameter takes.
VOTE_WEIGHTS: dict[str, dict[str, float]] = {  # The kinds of value that each way of using a parameter speaks for.
    "number": {"int": 1, "float": 0.6}, "numbers": {"list": 1}, "texts": {"list": 1},
    "convertible": {"int": 0.6, "float": 0.5, "str": 0.4}, "ordered": {"int": 0.4, "float": 0.15},
    "addable": {"int": 0.5, "str": 0.15, "float": 0.1}, "bits": {"int": 0.6, "set": 0.4},
    "iterable": {"list": 1, "str": 0.12, "iterator": 0.12, "tuple": 0.1},
    "sized": {"list": 0.7, "str": 0.4, "tuple": 0.1}, "indexed": {"dict": 0.6, "list": 0.5},
    "container": {"list": 0.5, "dict": 0.5, "set": 0.2, "str": 0.2}, "unpacked": {"record": 3},
    "key": {"str": 0.4, "int": 0.3}, "shown": {"str": 0.2, "int": 0.1}, "moment": {"date": 0.5, "datetime": 0.7},
    "filename": {"filename": 1, "str": 0.2}, "async-iterator": {"async-iterator": 2},
}  # fmt: skip
MOST_EQUAL_VOTES = 4
EVIDENCE_WEIGHTS = {"docstring": 3, "own name": 1.5, "other name": 0.5, "all attributes": 2, "some attributes": 0.5}
RARE_KIND_FACTORS = {"bytes": 0.2, "binaryio": 0.4, "set": 0.5, "path": 0.5, "decimal": 0.5, "type": 0.5}
PLAUSIBLE_SCORE_SHARE = 0.35  # Of the best score. A kind below it is `Guesswork.BLIND`.
CONVINCING_SCORE = 2
GUESS_WEIGHTS = {"guessed": 4, "stated": 4, "nothing known": 8, "untested type": 1.5, "stray type": 0.5}
GUESS_FACTORS = {"against stated": 0.5, "hinted or compared": 2, "class beside built-in": 0.7}
OBJECT_GUESS_WEIGHTS = {"class": 4, "namespace": 4, "namespace beside class": 1, "fallback": 1, "database row": 4}
DICT_GUESS_WEIGHTS = {"known keys": 5, "str keys": 3, "model's fields": 12}
OPERAND_WEIGHTS = {"own class": 3, "equality": 12}
BEYOND_HINT_WEIGHTS = {"operator": 0.25, "type test": 0.08}
MOST_MINED_FILES = 10
MOST_MINED_SOURCES = 40  # Docstrings, and tests, for one name; half as many callers.
MOST_MINED_CLASSES = 4
MOST_MINED_MEMBERS = 40
MOST_MINED_EXAMPLES = 80

# - Worlds, and uses of a result.
SIBLING_HISTORY_CHANCE, MOST_SIBLINGS = 0.35, 6
WORLD_CHANCE, PATH_IS_FILE_CHANCE = 0.3, 0.5
MOST_NEEDS, MOST_NEEDS_AT_ONCE, MOST_SUPPLIED_NEEDS, SUPPLIES_PER_NEED, LARGEST_WORLD = 12, 3, 150, 3, 12
FILES_IN_A_FOLDER, MOST_FILE_PATTERNS = (1, 2, 3, 5), 30
USE_CHANCE_EACH, USE_CHANCE, USE_NEW_OBJECT_CHANCE = 0.05, 0.4, 0.8
MOST_SIZES, MOST_ITEMS_READ = 30, 10_000  # Of the numbers that the code mentions, for how far an iterator is read.


# Searching.
CALLS_PER_SECOND = 2000  # The rate at which a budget in calls is worth a budget in seconds.
LONGEST_OVERRUN = 3  # Times its seconds that a budget may last on a busy machine.
WAITS_PER_OWN_WAIT = 2  # Only our own waits for a core are known. The workers are held up about as long again.
SEARCH_STEPS = 30_000  # For each input. One that needs more is tried again with patience, if it matters.
SEARCH_INPUT_SECONDS = 0.25
LONGEST_INPUT = 20_000  # In characters.
FIRST_BATCH, LARGEST_BATCH = 16, 96
INPUTS_PER_TRACED = 4  # In a batch.
FIRST_SHRINK_BATCH, SHRINK_BATCH = 8, 20
INPUTS_PER_FORK = 1500
SWEEP_AFTER, SWEEP_SECONDS = 200, 0.012  # Inputs without a difference; the longest that a worker sweeps for a batch.
VALUES_PER_SWEEP, SWEPT_PER_IDLE = 50, 20  # Of each parameter. So many swept inputs use up the patience of one.
MOST_SWEPT_VALUES, LARGEST_SWEPT, SWEEP_KEEP_CHANCE = 20_000, 10**7, 0.2
SWEEPS_IN_VAIN, MOST_SWEEP_SUSPECTS = 3, 6  # Sweeps end after so many have pointed at inputs, and so many for each.
WORK_AHEAD_AFTER = 100  # Inputs. From then on the next batch is made while one runs.
PATIENCE = 2500  # For each second of budget, so many inputs in a row may reach nothing new.
STALLED_AFTER = 150  # Inputs in a row that reach nothing new.
WIDEN_AFTER, WIDEN_AFTER_FAILURES = 1200, 60  # Inputs in all, if some have returned, and if none has.
FEWEST_TO_SURVEY = 100
NEAR, NEAR_AT_FIRST, NEAREST = 160, 25, 4  # How many of the symbols that a target uses are followed.
MOST_SYMBOLS_READ, MOST_GUARDED_SITES = 80, 20  # For the constants that they mention.
MOST_WAYS_THROUGH_CALLERS = 10
MOST_CALLER_FILES, MOST_CALLERS_OF_ONE = 8, 4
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


def aim_chance(aimed: int) -> float:
    """The chance that the next input is an aimed one, after so many. Clues that pay do so early."""
    return 0.35 if aimed < 250 else 0.08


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


# Worlds: the rows, replies and requests of an input.
WORLD_EFFORT = 20  # An input with a world counts as so many without one, in budgets of calls and in patience.
WORLD_BUDGETS, WORLD_SHRINK_BUDGETS = 3, 4  # Times the usual budget.
WORLD_BATCH = 12
DIRECT_WORLD_IDLENESS = 5  # In place of that effort, in patience: a direct call has arguments to vary too.
FEWEST_WORLD_AGREEMENTS = 100  # With fewer, an edited target gets another budget.
MORE_FOR_A_REQUEST, REQUEST_BONUS = 120 * WORLD_EFFORT, 40  # After a direct call has differed; in cost.
MOST_ENTRIES, MOST_USERS_WALKED = 12, 150  # Routes and commands that lead to a target, and symbols on the way.
FARTHEST_COMMAND = 3  # In a web application, so many calls may lie between a command and the target.
MOST_CHOICES, MOST_CONSTANTS_READ, MOST_CONSTANTS_TRIED, VARIANTS_PER_PART = 8, 40, 5, 5
MOST_NEAR_MISSES, ROWS_TO_SORT, ORDERS_TRIED, MOST_ROWS, MOST_QUERIES_STEERED = 8, 3, 3, 110, 12
MOST_RECORDED_REQUESTS, MOST_RECORDED_ROWS = 40, 48  # For one target; in one request.
MOST_STEERED_SCENARIOS, LONGEST_SEQUENCE, MOST_GROWTH = 12, 7, 14
EXPANSIONS_PER_PART = 4  # So many scenarios that went different ways have the same part varied.
VARY_SCENARIO_CHANCE, DIRECT_QUEUE_CHANCE = 0.15, 0.6
# A scenario's turn is the sum of these, and the lowest comes first. PROGRESS_TURNS: the scenario that it was made from
# ran the edit and succeeded, ran the edit, ran the target, or did none of that.
PROGRESS_TURNS = (0.0, 0.8, 1.2, 1.8)
KIND_TURNS = {
    "recorded": -4.0,
    "edited": -2.5,
    "forward": -2.0,
    "user": -0.3,
    "steered": -0.3,
    "named": 0.0,
    "query": 0.0,
    "other": 0.9,
}
LATER_VARIANT_TURN, REPEAT_TURN = 0.17, 0.6
DEEPER_FACTOR, DEEPER_TURN = 1.05, 1.0  # A scenario that gets so much deeper than all before it is that much earlier.
SITES_PER_STEP = 3  # What a query, a thing sent or a change of rows adds to the depth of a run.
PRESSING_TURN = 0.3  # A scenario before it does not count against the patience.
LOST_ENTRY_EFFORT = 10 * WORLD_EFFORT  # It halves the share of a route that has not got to the target.
FAR_ENTRIES_AFTER = 60 * WORLD_EFFORT
PROGRESS_SHARES = (8, 6, 3, 1)  # Of the search, for each way in.
FAR_ENTRY_SHARE, ALL_FAR_ENTRIES_SHARE, NEEDLESS_ENTRY_SHARE = 0.15, 6.0, 0.05


# Judging.
FIRST_ANSWER_SECONDS, FIRST_ANSWER_SHRINK_SECONDS, FIRST_ANSWER_PATIENCE = 0.12, 0.012, 300
SLOW_FIRST_ANSWER_SECONDS, SLOW_FIRST_ANSWER_BATCH = 1.0, 4  # For inputs with a world or a table.
MOST_PATIENT_FIRST_ANSWERS = 2
MOST_FIRST_ANSWERS, MOST_TELLING_INPUTS = 12, 12
PATIENCE_ONCE_COVERED = 900  # In place of PATIENCE, once the whole edit has run.
STILL_PAYING_SHARE = 0.1  # Of the patience. With fewer idle inputs, an uncovered edit gets a second budget.
COVERAGE_CHECK_AFTER = 50  # Inputs in a row that reach nothing new.
MORE_AFTER_A_DIFFERENCE, PATIENCE_AFTER_A_DIFFERENCE = 250, 1000
SHRINK_SECONDS, LONGEST_SHRINK_SECONDS = 0.6, 3.0  # Without a step forward, and in all.
MOST_SUITED_VALUES, MOST_BISECTED_NUMBERS = 12, 3
MOST_DIFFERENCES, ATTEMPTS_PER_KIND = 3, 4
MUCH_PLAINER = 25  # In cost. A kind of difference that is known is followed up again only for such an input.
ASPECT_COST = 4  # For each step down the order of aspects, when differences are ranked.
HARM_BONUS = 100  # Puts a difference first in which the new version destroys or overwrites something.
OWN_EDIT_BONUS = 50  # For one that runs the target's own edit, and not only a helper's.
FAILED_BEFORE_COST = 20  # For an input on which the old version fails by accident: a request, or if both fail.
FOLLOW_UP_SECONDS = 4.0  # For the mismatches that are left when the search ends.
REPLAY_SECONDS, SCREEN_SECONDS = 3.0, 10.0  # At least, for recorded calls.
MOST_RECORDED_EXAMPLES, MOST_RECORDED_WAYS_IN, MOST_SLOW_RECORDINGS = 24, 900, 3
MOST_KEPT_INPUTS = 6000  # Beside those that went a new way.
MOST_STEPS_TOLD_APART = 60
SPOILING_STAGES = (8, 80, 2000)  # A mistake is tried on so many inputs in turn.
LEAST_SPOILING_SECONDS, SECONDS_PER_DEMAND = 4.0, 0.1
MOST_FOLLOWED_FOR_EQUIVALENCE = 1000  # A target that may use more symbols is searched.
FEW_TARGETS = 8  # Up to so many edited targets are each probed, and up to so many users each searched.
NEAREST_USERS, MOST_ENTRY_USERS = 3, 3  # Among more users, those of each edit that are searched in any case.
MOST_BRIEF_SEARCHES = 16  # Of the users of one edit that is known to differ.
SHOWN_CHANGE_SHARE = 1 / 8  # Of the callers' budget, for searching an application's users of edits that differ.
SEARCH_ALONE_SECONDS, MOST_SEARCHERS = 0.7, 8  # Before other processes are started for the remaining targets.
MOST_HELPERS = 6  # That are run for the sake of one caller.
MOST_SOLVED_TARGETS, LEAST_SOLVER_SECONDS = 12, 6.0
REACH_BUDGETS = 5  # Times the usual budget.
MERGE_SHRINK_SECONDS = 2.0


# Mint. Its weights are judgement, checked with `tests/benchmarks/minting.py`.
MINT_SEARCH_SHARE = 0.5  # Of the budget, for all candidates together.
MINT_FEWEST_BATCHES = 2  # For each candidate, so that a busy machine misses little that an idle one finds.
MINT_RUN_SECONDS = 20.0  # For a batch on one candidate. Generous, since a busy machine must not change a question.
MINT_VARIED, MINT_MOST_CROSSED = 80, 400  # Samples varied for each batch of all candidates; combinations of edges.
MINT_EDGE_CHANCES = {"few values": 0.5, "few small ints": 0.6, "each": 0.6, "joined text": 0.6}
MINT_MOST_COST, MINT_LONGEST_RESULT = 70, 1000  # That a person is asked about.
MINT_LARGE_NUMBER, MINT_LARGEST_VARIED = 1000, 10**6  # Above the first, a loop that is cut off is only slow.
MINT_MOST_REPEATED = 60  # Inputs that are run again to find a flaky candidate.
MINT_SHRINK_CALLS = 1000
MINT_SHRINK_KEEPS = 0.95  # The share of a question's worth that a plainer one must have.
MINT_ENOUGH_QUESTIONS, MINT_MOST_BEFORE_CONFIRMING = 5, 6  # From the first on, only new kinds are confirmed.
MINT_WORTH_CONFIRMING, MINT_WORTH_A_NEW_KIND = 2.55, 1.5
MINT_RARITY_COST, MINT_ODDITY_COST = 1.5, 0.3
MINT_SCORE_WEIGHTS = {
    "dissent trait": 3, "result trait": 0.6, "input trait": 0.25, "newly parted": 2, "odd": 0.8,
    "odd, with dissent": 1.5, "ragged": 1.5, "unasked kind": 1.2, "boundary": 0.8, "cost": 1 / 15,
}  # fmt: skip


# Tables.
# - Learning what they hold.
MOST_SAMPLE_FILES = 40
MOST_DRIVING_CALLERS, MOST_DRIVING_TESTS, MOST_SAMPLES = 3, 6, 12
SAMPLING_SECONDS = 3.0
TABLE_WEIGHT = 4  # Beside each other option of a hint.
MOST_MENDED_TABLES = 150
# - Making and varying them.
TABLE_ROWS = (1, 2, 2, 3, 3, 3, 4, 4, 5, 6, 6, 8, 12, 20)
TABLE_ZONES = ("UTC", "Europe/Berlin", "America/New_York")
SAMPLE_ROWS_CHANCE, SAME_LENGTH_CHANCE, SAMPLE_FILE_CHANCE = 0.35, 0.9, 0.85
KNOWN_CELL_CHANCE, NAMED_CELL_CHANCE, LARGEST_CELL = 0.45, 0.45, 1e9
KNOWN_TEXT_CHANCE, NAMED_TEXT_CHANCE, UNTIDY_TEXT_CHANCE = 0.85, 0.5, 0.25
UNIQUE_COLUMN_CHANCES = {"like its sample": 0.85, "other": 0.25}
TIES_CHANCE, UNSORTED_CHANCE = 0.25, 0.35
TABLE_WITH_GAPS_CHANCE, COLUMN_WITH_GAPS_CHANCE, GAP_CHANCE = 0.4, 0.4, 0.35
WHOLE_TABLE_CHANGE_CHANCE, ONE_CELL_CHANCE, PEER_CELL_CHANCE = 0.25, 0.45, 0.2
COLUMN_WEIGHTS = {0: 8, 1: 4, 2: 2, None: 1}  # By how near the edit the code names the column.
MOST_BROKEN_COLUMNS, MOST_NAMED_CELLS, MOST_BROKEN_CASES, MOST_ROWS_TO_BREAK = 8, 5, 3, 6
# - Searching with them.
TABLE_EFFORT, TABLE_BATCH, TABLE_BUDGETS, TABLE_SHRINK_BUDGETS = 5, 24, 3, 5  # As for worlds.
FEWEST_TABLE_AGREEMENTS = 300
REFUSED_TABLE_COST = 40  # A difference on a table that the baseline refuses is told after the others.
BROKEN_TABLE_CHANCE = 0.6  # That the next input is one of those that wait.


# Repair and policies.
# - Looking for crashes. A PATIENCE is the inputs in a row, for each second of budget, that may reach nothing new.
LEAST_CRASH_SECONDS = 1.0  # A smaller budget ends a search sooner only through its patience.
MOST_CRASH_SECONDS = 1.0  # For `crashes`, which searches many functions.
FEWEST_CRASH_INPUTS = 300
CRASH_PATIENCE, AIMED_PATIENCE, CHALLENGE_PATIENCE = 500, 3000, 1200
KEPT_PER_FAULT, KEPT_PER_WORKING_PATH = 24, 40
ODD_VALUE_CHANCE, VARY_NEAR_CRASH_CHANCE = 0.35, 0.35
MOST_ODDLY_VARIED_NEAR, MOST_ODDLY_VARIED_PATHS = 16, 3  # Inputs that reach the crash's line, and others.
MOST_CAUSES, MOST_SUPPOSED_RESULTS, MOST_TRACEBACK_CALLERS = 3, 2, 2
ATTEMPTS_PER_FAULT, CRASH_SHRINK_CALLS, BLAME_VALUES = 3, 1500, 24
INNOCENT_SHARE = 0.75  # An innocent argument may still have a few values that avoid the line, such as an empty list.

# - Trying edits. A challenge is a search for inputs that speak against one.
MOST_REPAIR_EDITS, MOST_REPAIRED_FAULTS = 6, 5
MOST_BODY_EDITS, MOST_IMPORTED_EDITS, MOST_RIVAL_EDITS, VARIANTS_PER_FORK = 1500, 90, 60, 60
MOST_BORROWED_VALUES, MOST_GUARD_SUBJECTS, MOST_SUSPECT_LINES = 12, 6, 3
LARGEST_SLIP = 1.25  # The size of an edit that undoes a slip of the pen. With no witness, a larger one is a guess.
MOST_RECORDED_RESULTS, RECORDED_PER_FAULT, FIRST_RECORDED = 240, 6, 30
MOST_CURE_CHALLENGES, MOST_FIT_CHALLENGES, MOST_OBJECTIONS = 5, 3, 60
WITNESS_REACH = 160  # The symbols below a witnessed target among which the repaired one is looked for.

# - Sweeping a policy, and making code follow it.
MOST_SWEPT_CASES = 3000  # For the policy's boundaries, and as many again for the code's.
MOST_TRACED_CASES, MOST_CODE_BOUNDARIES, MOST_DIVERGENCES = 60, 40, 10
CONFORM_BUDGETS = 8  # Times the usual budget.
MOST_CONFORM_EDITS, MOST_CONFORM_CASES, MOST_CONFORM_HELPERS = 4, 80, 12
MOST_PARTIAL_EDITS = 3  # That help but do not suffice, and are followed up, at each step.
MOST_DRIVEN_CASES = 200  # On the screen of a policy's application.
