"""Fill a table with gaps, and see how far to trust it. Needs `pip install pandas`."""

import numpy as np
import pandas as pd

import squarecert

# Visitors to 20 shops, by day and hour: a daily rhythm, a weekly one, and chance.
rng = np.random.default_rng(1)
cells = pd.MultiIndex.from_product([range(20), range(14), range(8, 20)], names=["shop", "day", "hour"])
table = cells.to_frame(index=False)
size, peak = rng.uniform(100, 600, 20)[table.shop], rng.uniform(11, 17, 20)[table.shop]
expected = size * np.exp(-(((table.hour - peak) / 4) ** 2)) * np.where(table.day % 7 < 5, 1, 1.6)
truth = rng.poisson(expected)

# Four counts in five are lost.
lost = rng.random(len(table)) < 0.8
table["visitors"] = np.where(lost, np.nan, truth)

# `squarecert.complete(table)` returns the filled table. A Completer also tells how well it did.
labels = table[["shop", "day", "hour"]]
completer = squarecert.Completer().fit(labels, table.visitors)
filled = completer.predict(labels[lost])
lower, upper = completer.predict_interval(labels[lost]).T

print(f"error of predicting the mean  {completer.baseline_rmse_:.1f}")
print(f"error that the fit expected   {completer.validation_rmse_:.1f}")
print(f"error on the lost counts      {np.sqrt(np.mean((filled - truth[lost]) ** 2)):.1f}")
print(f"counts within their interval  {np.mean((lower <= truth[lost]) & (truth[lost] <= upper)):.0%}")
