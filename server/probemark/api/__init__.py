"""All of the engine that features and front ends may use. Import it as a whole: `from probemark import api`.

A `Session` holds versions of a project. `judge` and `Check` give verdicts on them, and `survey` an address. Anything
else loads a target with `load_target` and hands `explore` a `Goal`; then it has `shrink`, `confirm` and
`behaves_the_same`. `report` puts what comes back into words.
"""

from probemark.api.health import ApplicationHealth, ModuleHealth, Surroundings, module_health, surroundings
from probemark.api.scripts import debugging_script, script_project, scripts_of
from probemark.api.targets import locate_file, locate_pair, locate_target, open_pair, open_target, open_version
from probemark.api.warm import warm_up
from probemark.runtime.pool import Pool
from probemark.runtime.postgres import postgres_programs
from probemark.runtime.process import WorkerLost
from probemark.runtime.script import reporting_script
from probemark.search.address import PROBE_LIMITS, addresses, probes_of
from probemark.search.confirm import COPIES_FOR_ORDER, confirm, confirm_all
from probemark.search.sides.edit_coverage import Coverage, EditCoverage
from probemark.search.examples import Example, ReachEverything, examples_of
from probemark.search.loading import PATIENT_LIMITS, SEARCH_LIMITS
from probemark.search.obstacles import NotRunnable, Obstacle, ObstacleKind
from probemark.search.sameness import Mismatch, MismatchFilter, behaves_the_same, member_name
from probemark.search.search import Goal, Search, explore
from probemark.search.shrink import run_in, shrink, with_telling_values
from probemark.search.tally import Tally
from probemark.search.target import LoadedTarget, load_target
from probemark.search.sides.trial import Rendered, Trial, as_trials
from probemark.session.budget import Allowance, Budget, Meter
from probemark.session.session import Options, Session
from probemark.session.workspace import Workspace
from probemark.verdict.check import Check
from probemark.verdict.unchecked import not_checked
from probemark.verdict.decision.decide import decide
from probemark.verdict.decision.evidence import (
    BrokenCall, CaughtError, Difference, Doubt, Evidence, Obligation, Place, Proof, ProofAttempt, Runs, UnseenPlace,
    WitnessCheck,
)  # fmt: skip
from probemark.verdict.decision.result import EXIT_CODES, GRAVEST_FIRST, TRANSIENT_REASONS, Reason, Result, exit_code
from probemark.verdict.pipeline import Pipeline, judge
from probemark.verdict.files.scripts import exit_status, import_evidence
from probemark.verdict.files.unjudged_files import may_be_unjudged, unjudged_files
from probemark.verdict.solving.branches import inputs_that_reach
from probemark.verdict.solving.task import SolverTask
from probemark.verdict.survey import Survey, survey
from probemark.verdict.witnesses import pins
from probemark.verdict.witnesses.checking import WitnessRunner, check_run, check_witness, deciding_input
