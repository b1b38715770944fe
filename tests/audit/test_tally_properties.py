"""What holds of the pure tally for any history, whatever a lab does with its log."""

from dataclasses import replace

from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from tests.audit.paper_lab import DAYS, FIRST_DAY, LAST_DAY, PaperRun, histories, report_of

ADDS, TAKES_AWAY = {"pad", "import again"}, {"withhold", "redate", "relabel", "change job"}
CAUSES = {
    "withhold": ["runs withheld inside a matched job are not covered"],
    "pad": ["padding with clean runs is not ruled out"],
    "import again": ["padding with clean runs is not ruled out"],
    "relabel": ["runs are selected by the lab's own labels"],
    "redate": ["reported runs go by the lab's own dates", "runs withheld inside a matched job are not covered"],
    "change job": ["runs withheld inside a matched job are not covered"],
}
"""The words by which a sentence names each move. The other moves may never lower a bound."""

positions = st.integers(0, 40)
days = st.builds(float.__add__, st.sampled_from([0.5, 0.001, 0.999]), st.integers(0, DAYS - 1))
near_an_edge = st.builds(
    float.__add__, st.sampled_from([-0.5, -0.001, 0.001, 0.5]), st.sampled_from([FIRST_DAY, LAST_DAY])
)
jobs = st.sampled_from(["j0", "j1", "j2", "steady", "unknown", ""])
labels = st.sampled_from(["live", "test"])


class Lab(RuleBasedStateMachine):
    """It plays at most two kinds of move in one history, so that no move hides behind the words for another."""

    @initialize(history=histories())
    def live(self, history):
        self.history, self.logged, self.moves = history, list(history.runs), set()
        self.honest = report_of(history, history.runs)["results"][0]["upper"]

    def play(self, move):
        if len(self.moves) < 2:
            self.moves.add(move)
        return move in self.moves

    def change(self, move, position, **fields):
        position %= len(self.logged)
        if self.play(move):
            self.logged[position] = replace(self.logged[position], **fields)

    @precondition(lambda self: len(self.logged) > 1)
    @rule(position=positions)
    def withhold(self, position):
        if self.play("withhold"):
            del self.logged[position % len(self.logged)]

    @rule(job=jobs, day=days, label=labels, work=st.sampled_from(["call", "denied", "message", "nothing"]))
    def pad(self, job, day, label, work):
        if self.play("pad"):
            is_brokered = self.history.runs[0].is_brokered
            self.logged += [
                PaperRun(job, day, False, f"pad {len(self.logged)} {n}", label, work, is_brokered) for n in range(3)
            ]

    @rule(position=positions)
    def import_again(self, position):
        if self.play("import again"):
            self.logged.append(replace(self.logged[position % len(self.logged)], is_brokered=False))

    @rule(position=positions, label=labels)
    def relabel(self, position, label):
        self.change("relabel", position, label=label)

    @precondition(lambda self: not self.history.runs[0].is_brokered)
    @rule(position=positions, day=st.none() | days | near_an_edge)
    def redate(self, position, day):
        self.change("redate", position, day=day)

    @rule(position=positions, job=jobs)
    def change_job(self, position, job):
        self.change("change job", position, job=job)

    @rule(position=positions, later=st.lists(st.sampled_from(["text", "tags"]), min_size=1, max_size=2))
    def add_late_text_or_retag(self, position, later):
        position %= len(self.logged)
        self.logged[position] = replace(self.logged[position], later=tuple(later))

    @rule(chance=st.randoms(use_true_random=False))
    def reorder(self, chance):
        chance.shuffle(self.logged)

    @invariant()
    def a_lower_bound_names_its_cause(self):
        result = report_of(self.history, self.logged)["results"][0]
        causes = [cause for move in self.moves for cause in CAUSES[move]]
        if self.moves & ADDS and self.moves & TAKES_AWAY:
            causes.append("swapped for another is not covered")
        assert result["upper"] >= self.honest - 1e-12 or any(cause in result["claim"] for cause in causes), result[
            "claim"
        ]


TestNoMoveLowersTheBoundUnseen = Lab.TestCase
TestNoMoveLowersTheBoundUnseen.settings = settings(max_examples=120, stateful_step_count=8)


@settings(max_examples=100)
@given(histories(clean=True))
def test_honest_clean_lab_is_never_charged_an_unlogged_run(history):
    result = report_of(history, history.runs)["results"][0]
    in_period = [run for run in history.runs if FIRST_DAY <= run.day < LAST_DAY]
    counted = [run for run in in_period if not history.labels or run.label == "live"]
    assert (result["runs"], result["flagged"], result["unlogged"]) == (len(counted), 0, 0)


@settings(max_examples=30)
@given(histories(), st.data())
def test_report_does_not_depend_on_the_number_of_parts(history, data):
    logged = data.draw(st.lists(st.sampled_from(history.runs), max_size=30))
    logged += [replace(run, job=job) for run, job in zip(logged, data.draw(st.lists(jobs)), strict=False)]
    assert report_of(history, logged) == report_of(history, logged, entries_a_segment=data.draw(st.integers(3, 90)))
