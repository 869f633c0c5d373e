"""Fits MOFA to views that R has written, and writes back its factors and weights.

Each line of input is a number of factors, and a folder that holds view1.tsv, view2.tsv and so on,
with samples in rows. The folder gets factors.tsv and weights.tsv. The line of output is the CPU
time of the fit alone.
"""

import contextlib
import io
import sys
import time
from pathlib import Path

import numpy as np
from mofapy2.run.entry_point import entry_point


def fit(folder, factors):
    views = [np.loadtxt(path) for path in sorted(folder.glob("view*.tsv"))]
    start = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        mofa = entry_point()
        mofa.set_data_options()
        mofa.set_data_matrix([[view] for view in views], likelihoods=["gaussian"] * len(views))
        mofa.set_model_options(factors=int(factors))
        mofa.set_train_options(seed=1, quiet=True)
        mofa.build()
        mofa.run()
    seconds = time.process_time() - start
    nodes = mofa.model.nodes
    np.savetxt(folder / "factors.tsv", nodes["Z"].getExpectation())
    np.savetxt(folder / "weights.tsv", np.vstack(nodes["W"].getExpectation()))
    print(seconds, flush=True)


for line in sys.stdin:
    count, name = line.rstrip("\n").split(" ", 1)
    fit(Path(name), count)
