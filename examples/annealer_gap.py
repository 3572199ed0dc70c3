"""How far are an annealer's samples from optimal? Needs `pip install dimod dwave-samplers`."""

import dimod
from dwave.samplers import SimulatedAnnealingSampler

import squarecert

# A spin glass: 60 spins, every pair coupled by -1 or +1.
model = dimod.generators.ran_r(1, 60, seed=1)
samples = SimulatedAnnealingSampler().sample(model, num_reads=300, num_sweeps=5, seed=1)

result = squarecert.bound(model, time_limit=2)
scores = squarecert.score(model, samples, proof=result, plot="energies.svg")

print(f"a hasty annealer reached {scores.best}")
print(f"squarecert reached       {result.best}")
print(f"nothing is below         {scores.bound}, by a proof that was checked again")
print(
    f"{(scores.distances or []).count(0)} of {len(scores.values)} samples meet that bound: see energies.svg"
)
