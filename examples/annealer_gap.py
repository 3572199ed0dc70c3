"""How far is an annealer's answer from optimal? Needs `pip install dimod dwave-samplers`."""

import dimod
from dwave.samplers import SimulatedAnnealingSampler

import squarecert

# A spin glass: 60 spins, every pair coupled by -1 or +1.
model = dimod.generators.ran_r(1, 60, seed=1)

hasty = SimulatedAnnealingSampler().sample(model, num_sweeps=5, seed=1).first.energy
result = squarecert.bound(model, time_limit=2)
verified = squarecert.check(model, result.proof)

print(f"a hasty annealer reached {hasty:g}")
print(f"squarecert reached       {result.best}")
print(f"nothing is below         {verified.bound} ({verified.assurance} check)")
print(f"the annealer is between {hasty - result.best:g} and {hasty - verified.bound:g} from optimal")
