"""The time of each public function, at the size of a thesis and at ten and a hundred times that.

The data are simulated counts. `import mlhelpers` is timed beside pandas and scipy.optimize.
"""

import compileall
import io
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import mlhelpers as ml

from .timing import Job, milliseconds, race, table

SIZES = (200, 2_000, 20_000)


def drawn(plot: Job) -> Job:
    def job() -> None:
        plot()
        plt.savefig(io.BytesIO())
        plt.close("all")

    return job


def power_law(data: Any, a: float, b: float, theta: float) -> ml.NegativeBinomial:
    return ml.NegativeBinomial(a * data.size_cm**b, theta)


def jobs(rows: int, folder: Path) -> Iterator[tuple[str, Job]]:
    rng = np.random.default_rng(8)
    size = rng.uniform(2, 30, rows)
    seeds = ml.NegativeBinomial(0.8 * size**1.3, 3).sample(rng=rng)
    data = pd.DataFrame({"size_cm": size, "seeds": seeds, "site": rng.choice(list("abc"), rows)})
    path = folder / "plants.csv"
    data.to_csv(path, index=False)
    start, bounds = {"a": 1, "b": 1, "theta": 1}, {"a": (0, None), "theta": (0, None)}

    def fitted() -> ml.Fit:
        return ml.fit(power_law, data, "seeds", start, bounds)

    def formula(terms: str = "log(size_cm) + site") -> ml.Fit:
        return ml.glm(f"seeds ~ {terms}", data, "negative_binomial")

    fit, big, small = fitted(), formula(), formula("log(size_cm)")
    at_ten = fit.derived(lambda a, b: a * 10**b)
    yield "`read_table`", lambda: ml.read_table(path)
    yield "`fit`", fitted
    yield "`glm`", formula
    yield "`confint`, Wald", lambda: fit.confint(method="wald")
    yield "`confint`, profile", fit.confint
    yield "`confint`, 100 bootstrap samples", lambda: fit.confint(method="bootstrap", n=100, rng=1)
    yield "`derived`, profile interval", at_ten.confint
    yield "`profile`, all three", fit.profile
    yield "`slice`, all three", fit.slice
    yield "`surface`", lambda: fit.surface("a", "b")
    yield "`test`", lambda: fit.test(b=1)
    yield "`lrt` and `compare`", lambda: (ml.lrt(small, big), ml.compare({"a": small, "b": big}))
    yield "`bootstrap_lrt`, 100 samples", lambda: ml.bootstrap_lrt(small, big, 100, rng=1)
    yield "`predict`, confidence band", lambda: fit.predict(interval="confidence")
    yield "`predict`, prediction band", lambda: fit.predict(interval="prediction")
    yield "`simulate`, 100 samples", lambda: fit.simulate(100, rng=1)
    yield "`residuals`", lambda: fit.residuals(rng=1)
    yield "`plot`", drawn(lambda: fit.plot("size_cm"))
    yield "`plot_residuals`", drawn(lambda: fit.plot_residuals(rng=1))
    yield "A profile's `plot`", drawn(fit.profile().plot)


def import_ratio() -> float:
    def seconds(statement: str) -> float:
        start = time.perf_counter()
        subprocess.run([sys.executable, "-c", statement], check=True)
        return time.perf_counter() - start

    # pandas and SciPy have their bytecode, as any installed package does.
    compileall.compile_dir(Path(ml.__file__).parent, quiet=1)
    pairs = [
        [seconds("import mlhelpers"), seconds("import pandas, scipy.optimize")] for _ in range(9)
    ]
    ours, theirs = np.min(pairs, axis=0)
    return float(ours / theirs)


def main() -> None:
    matplotlib.use("agg")
    times: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory() as folder:
        for rows in SIZES:
            for name, job in jobs(rows, Path(folder)):
                times.setdefault(name, []).append(milliseconds(race(job, budget=0.3)[0]))
    header = ["Milliseconds", *(f"{rows:,} rows" for rows in SIZES)]
    table("Each public function", header, ([name, *row] for name, row in times.items()))
    print(f"\n`import mlhelpers` takes {import_ratio():.2f} times pandas and scipy.optimize.")
