"""Fill a table with gaps, and see how far to trust it. Needs `pip install pandas`."""

import numpy as np
import pandas as pd

import squarecert

# Hourly visitors to four shops: a daily rhythm, the weather, and chance.
rng = np.random.default_rng(1)
hours = pd.date_range("2024-03-01", periods=24 * 40, freq="h", name="hour")
rhythm = 1.1 + np.sin(2 * np.pi * hours.hour.to_numpy() / 24)
weather = np.exp(np.cumsum(0.02 * rng.standard_normal(len(hours))))
sizes = {"bakery": 300, "books": 40, "cafe": 150, "florist": 20}
truth = pd.DataFrame({shop: rng.poisson(size * rhythm * weather) for shop, size in sizes.items()}, hours)

# Each counter fails for six hours at a time.
lost = np.repeat(rng.random((len(hours) // 6, len(sizes))) < 0.2, 6, axis=0)
table = truth.mask(lost)

# `squarecert.complete(table)` returns the filled table. With intervals it also tells how well it did.
result = squarecert.complete(table, intervals=True)
errors = np.sqrt(((result.filled - truth)[table.isna()] ** 2).mean())
within = (result.lower <= truth) & (truth <= result.upper)

print("shop      the mean's error  expected error  true error")
for column in result.summary["columns"]:
    shop, baseline, expected = column["name"], column["baseline_rmse"], column["validation_rmse"]
    print(f"{shop:<10}{baseline:>16.1f}{expected:>16.1f}{errors[shop]:>12.1f}")
print(f"counts within their interval: {within.to_numpy()[lost].mean():.0%}")
