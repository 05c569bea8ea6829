"""How long GPyTorch takes to reach the likelihood of a sparse GP that prudent fitted.

python gpytorch_peer.py CONTROLLER.npz ANGLE    (the index of the state that is an angle)

It prints the seconds, and its final bound less prudent's, in nats a row. GPyTorch works out both
bounds. Each output has inducing points of its own, and stops at the first evaluation that is as
good as prudent's fit. The faster of L-BFGS and Adam counts.
"""

import importlib
import sys
import time
import warnings
from contextlib import suppress
from typing import Any

gpytorch: Any = importlib.import_module("gpytorch")
numpy: Any = importlib.import_module("numpy")
torch: Any = importlib.import_module("torch")

MOST_EVALUATIONS = 300
TOLERANCE = 0.01


class Finished(Exception):
    pass


class SparseGp(gpytorch.models.ExactGP):  # type: ignore[misc]
    def __init__(self, inputs: Any, targets: Any, inducing: Any) -> None:
        floor = gpytorch.constraints.GreaterThan(1e-10)
        likelihood = gpytorch.likelihoods.GaussianLikelihood(noise_constraint=floor)
        super().__init__(inputs, targets, likelihood)
        kernels = gpytorch.kernels
        self.scaled = kernels.ScaleKernel(kernels.RBFKernel(ard_num_dims=inputs.shape[1]))
        self.sparse = kernels.InducingPointKernel(self.scaled, inducing.clone(), likelihood)

    def forward(self, x: Any) -> Any:
        return gpytorch.distributions.MultivariateNormal(torch.zeros(len(x)), self.sparse(x))

    def bound(self) -> Any:
        likelihood = gpytorch.mlls.ExactMarginalLogLikelihood(self.likelihood, self)
        return likelihood(self(*self.train_inputs), self.train_targets)


def train(model: SparseGp, goal: float, adam: bool) -> tuple[float, float]:
    """Seconds, and the best bound."""
    parameters, bounds = list(model.parameters()), []
    optimizer = (
        torch.optim.Adam(parameters, lr=0.1)
        if adam
        else torch.optim.LBFGS(parameters, max_iter=MOST_EVALUATIONS, line_search_fn="strong_wolfe")
    )

    def loss() -> Any:
        optimizer.zero_grad()
        bound = model.bound()
        bounds.append(bound.item())
        if bounds[-1] >= goal - TOLERANCE or len(bounds) == MOST_EVALUATIONS:
            raise Finished
        (-bound).backward()
        return -bound

    began = time.perf_counter()
    with suppress(Finished, RuntimeError):  # the second is a failed factorisation
        while True:
            optimizer.step(loss)
    return time.perf_counter() - began, max(bounds)


def main() -> None:
    torch.set_default_dtype(torch.float64)
    warnings.simplefilter("ignore")
    stored, angle = numpy.load(sys.argv[1]), int(sys.argv[2])
    names = "feature_mean feature_scale change_mean change_sd centres precision prior_variance"
    fit = {name: torch.tensor(stored[f"model/{name}"]) for name in names.split()}
    rows, states = torch.tensor(stored["data/transitions"]), len(fit["change_sd"])
    turn = rows[:, angle, None]
    features = torch.hstack([rows[:, :angle], turn.sin(), turn.cos(), rows[:, angle + 1 : -states]])
    inputs, centres = (
        (x - fit["feature_mean"]) * fit["feature_scale"] for x in (features, fit["centres"].T)
    )
    changes = (rows[:, -states:] - rows[:, :states] - fit["change_mean"]) / fit["change_sd"]

    seconds = gap = 0.0
    for state, targets in enumerate(changes.T.contiguous()):
        ours, variance = SparseGp(inputs, targets, centres), fit["change_sd"][state] ** 2
        ours.scaled.base_kernel.lengthscale = fit["feature_scale"] / fit["precision"][state].sqrt()
        ours.scaled.outputscale = fit["prior_variance"][0, state] / variance
        ours.likelihood.noise = stored["model/noise_variance"][0, state] / variance
        ours.bound().backward()  # which also warms PyTorch up
        goal, start = ours.bound().item(), inputs[:: len(inputs) // len(centres)]
        tries = [train(SparseGp(inputs, targets, start), goal, adam) for adam in (False, True)]
        taken, bound = min(tries, key=lambda tried: (tried[1] < goal - TOLERANCE, tried[0]))
        seconds, gap = seconds + taken, gap + (bound - goal) / states
    print(seconds, gap)


if __name__ == "__main__":
    main()
