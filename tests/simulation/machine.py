"""The steps of a schedule as a Hypothesis state machine, which shrinks a failure to the few steps that matter."""

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule

from tests.simulation.schedule import STEPS, Schedule

SEEDS = st.integers(0, 2**16)
SEEDED = settings(
    derandomize=True,
    database=None,
    deadline=None,
    stateful_step_count=30,
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)


class Faults(RuleBasedStateMachine):
    schedule = None
    finished = 0  # Hypothesis abandons some runs early, so its own count would not do.

    @initialize(seed=SEEDS)
    def start_paired_with_one_question(self, seed):
        self.schedule = Schedule(seed)

    @rule(step=st.sampled_from([name for name, weight in STEPS.items() for _ in range(weight)]), seed=SEEDS)
    def take(self, step, seed):
        schedule, self.schedule = self.schedule, None  # One that has broken is not also asked to recover.
        schedule.take(step, seed)
        self.schedule = schedule

    def teardown(self):
        if self.schedule:
            self.schedule.finish()
            Faults.finished += 1
