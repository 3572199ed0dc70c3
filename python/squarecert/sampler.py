"""A dimod sampler that also proves how good its sample is. Needs `pip install dimod`."""

from __future__ import annotations

import inspect
from typing import Any

import dimod
import numpy

from ._results import Result
from ._solve import bound

__all__ = ["SquarecertSampler"]


class SquarecertSampler(dimod.Sampler, dimod.PolySampler):
    """Returns the best sample found, with a proved lower bound on the energy in `info`.

    `info` has `bound`, `gap`, `status`, `assurance`, `method`, `seconds`, and `proof`, the JSON
    text that `squarecert.check` takes. The parameters are the keywords of `squarecert.bound`.
    """

    @property
    def parameters(self) -> dict[str, list[str]]:
        """The keywords that `sample` accepts."""
        keywords = inspect.signature(bound).parameters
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
        return self._minimise(bqm, parameters)

    def sample_poly(self, polynomial: Any, **parameters: Any) -> dimod.SampleSet:
        """Minimise a binary polynomial."""
        return self._minimise(polynomial, parameters)

    def sample_cqm(self, cqm: Any, **parameters: Any) -> dimod.SampleSet:
        """Minimise a constrained model. There is no sample if no feasible one was found."""
        result, info = self._bound(cqm, parameters)
        samples = [list(result.assignment.values())] if result.assignment else []
        table = numpy.array(samples, dtype=None if samples else "int8").reshape(
            len(samples), len(cqm.variables)
        )
        return dimod.SampleSet.from_samples_cqm((table, list(cqm.variables)), cqm, info=info)

    def _minimise(self, model: Any, parameters: dict[str, Any]) -> dimod.SampleSet:
        result, info = self._bound(model, parameters)
        # An empty model has no samples, by dimod's convention.
        samples = [result.assignment] if result.assignment else []
        energies = [result.best] * len(samples)
        return dimod.SampleSet.from_samples(samples, model.vartype, energies, info=info)

    def _bound(self, model: Any, parameters: dict[str, Any]) -> tuple[Result, dict[str, Any]]:
        result = bound(model, **self.remove_unknown_kwargs(**parameters))
        fields = ("bound", "gap", "status", "assurance", "method", "seconds")
        return result, {name: getattr(result, name) for name in fields} | {"proof": result.proof.to_json()}
