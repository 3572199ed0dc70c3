"""A dimod sampler that also proves how good its sample is. Needs `pip install dimod`."""

from __future__ import annotations

import inspect
from typing import Any

import dimod
import numpy

from ._results import Solution
from ._solve import bound

__all__ = ["SquarecertSampler"]


DIMOD_NAMES = {"initial_states": "start", "num_reads": "solutions"}


class SquarecertSampler(dimod.Sampler, dimod.PolySampler):
    """Returns the best samples found, with a proved lower bound on the energy in `info`.

    `info` has `bound`, `gap`, `status`, `assurance`, `method`, `seconds`, and `proof`, the JSON
    text that `squarecert.check` takes. The parameters are `num_reads`, for that many of the best
    distinct samples, `initial_states`, and the keywords of `squarecert.bound`. `None` is a
    parameter's default.
    """

    @property
    def parameters(self) -> dict[str, list[str]]:
        """The keywords that `sample` accepts."""
        keywords = [*DIMOD_NAMES, *inspect.signature(bound).parameters]
        return {
            name: []
            for name in keywords
            if name not in ("problem", "format", "objective", "assume", "instance")
        }

    @property
    def properties(self) -> dict[str, Any]:
        """Empty: the sampler has no settings of its own."""
        return {}

    def sample(self, bqm: Any, **parameters: Any) -> dimod.SampleSet:
        """Minimise a binary quadratic model."""
        return self._minimise(bqm, bqm.vartype, parameters)

    def sample_poly(self, polynomial: Any, **parameters: Any) -> dimod.SampleSet:
        """Minimise a binary polynomial."""
        return self._minimise(polynomial, polynomial.vartype, parameters)

    def sample_dqm(self, dqm: Any, **parameters: Any) -> dimod.SampleSet:
        """Minimise a discrete model."""
        return self._minimise(dqm, "DISCRETE", parameters)

    def sample_cqm(self, cqm: Any, **parameters: Any) -> dimod.SampleSet:
        """Minimise a constrained model. There is no sample if no feasible one was found."""
        solutions, info = self._bound(cqm, parameters)
        samples = [list(solution.assignment.values()) for solution in solutions]
        table = numpy.array(samples, dtype=None if samples else "int8").reshape(
            len(samples), len(cqm.variables)
        )
        return dimod.SampleSet.from_samples_cqm((table, list(cqm.variables)), cqm, info=info)

    def _minimise(self, model: Any, vartype: Any, parameters: dict[str, Any]) -> dimod.SampleSet:
        solutions, info = self._bound(model, parameters)
        samples, energies = [each.assignment for each in solutions], [each.value for each in solutions]
        return dimod.SampleSet.from_samples(samples, vartype, energies, info=info)

    def _bound(self, model: Any, parameters: dict[str, Any]) -> tuple[list[Solution], dict[str, Any]]:
        known = self.remove_unknown_kwargs(**parameters).items()
        result = bound(
            model, **{DIMOD_NAMES.get(name, name): value for name, value in known if value is not None}
        )
        fields = ("bound", "gap", "status", "assurance", "method", "seconds")
        info = {name: getattr(result, name) for name in fields} | {"proof": result.proof.to_json()}
        # An empty model has no samples, by dimod's convention.
        return [solution for solution in result.solutions if solution.assignment], info
