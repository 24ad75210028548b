"""A student's answers in a sandbox, in the form that the judge takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from heldout.judging.code_facts import CodeFacts
from heldout.judging.exercise import Exercise, call_as_given
from heldout.judging.observe import Unusable
from heldout_grader.sandbox.lender import Lender
from heldout_grader.sandbox.lending import Parameters
from heldout_grader.sandbox.notebook_run import NotebookRun


@dataclass
class RemoteAnswers:
    """The answers as they stand at this point of a run."""

    run: NotebookRun
    restores: bool = False  # put back the supplied names that the student has rebound
    borrowed: Mapping[str, Parameters] = field(default_factory=dict)
    lender: Lender | None = None
    facts: dict[str, CodeFacts] = field(default_factory=dict)

    def observe(self, exercise: Exercise, inputs: Sequence[bytes]) -> list[bytes]:
        relay = None
        if self.lender and self.borrowed:
            self.lender.offer(self.borrowed)
            relay = self.lender.relay
        driven = exercise.drive is not call_as_given
        message = ("observe", exercise.name, driven, inputs, self.borrowed, self.restores)
        try:
            observations = self.run.ask(message, exercise.cpu_seconds, relay)
        except Unusable:
            if relay:  # it may have been the lender that died, in the middle of this request
                self.run.close()
            raise
        if any(b'"MemoryError"' in observed[:200] for observed in observations):
            self.run.close()  # whatever it still holds would starve the next exercise
        return observations

    def read(self, name: str, stub: str) -> CodeFacts:
        if name not in self.facts:
            self.facts[name] = CodeFacts(*self.run.ask(("read", name, stub)))
        return self.facts[name]
