"""The one training loop, as a scikit-learn classifier."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted
from torch import nn

from helpers.errors import InputError
from helpers.models.networks import build
from helpers.progress import progress
from helpers.signals.dataset import inner_folds

# The share of the learning rate that is left when a share `t` of the steps is done.
SCHEDULES: dict[str, Callable[[float], float]] = {
    "cosine": lambda t: 0.5 * (1 + np.cos(np.pi * t)),
    "decay": lambda t: 0.1**t,
}
_CHUNK_VALUES = 2**20


class NetworkClassifier(ClassifierMixin, BaseEstimator):
    """Train a network with Adam on images (count, 3, height, width) or matrices (count, steps, width).

    `network` is a name from `networks.build`, or a function of (one input's shape, number of classes) that returns a
    `Sequential` ending in the class scores. Every class weighs the same in the loss.

    With a `patience`, about a fifth of the windows is held out, by `groups` or else as a block in time. Training
    stops after that many epochs without a lower held-out loss, and the best epoch's weights are kept. With None,
    all windows train for all `epochs`.

    A GPU is used when there is one. On a CPU, the same `random_state` and number of threads give the same weights.
    `history_` has a list for "loss" and "accuracy", and with a patience for "validation_loss" and
    "validation_accuracy". `best_epoch_` counts from 1, and `held_out_` lists the rows that validated.
    """

    def __init__(
        self,
        network: str | Callable[[tuple[int, ...], int], nn.Sequential] = "resnet18",
        *,
        epochs: int = 10,
        batch_size: int = 32,
        learning_rate: float = 1e-3,
        schedule: str = "cosine",
        patience: int | None = None,
        pretrained: bool = False,
        random_state: int | None = 0,
    ) -> None:
        self.network = network
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.schedule = schedule
        self.patience = patience
        self.pretrained = pretrained
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """Train on inputs in time order. `groups` names the recording or run that each comes from."""
        if self.schedule not in SCHEDULES:
            raise InputError(f"There is no schedule {self.schedule!r}. Choose from {list(SCHEDULES)}.")
        if self.epochs < 1 or self.batch_size < 2:
            raise InputError(f"Use at least 1 epoch and batches of 2, not {self.epochs} and {self.batch_size}.")
        x = _tensor(X)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(codes) != len(x) or len(self.classes_) < 2:
            raise InputError(f"Give {len(x)} labels of two classes or more, not {len(codes)} of {len(self.classes_)}.")
        self.shape_ = list(x.shape[1:])
        folds = [] if self.patience is None else inner_folds(codes, groups, n_folds=5)
        train, held = max(folds, key=lambda fold: len(set(codes[fold[1]])), default=(np.arange(len(x)), []))
        # Validating on some of the classes would stop training before the others are learned.
        if len(set(codes[held])) < len(self.classes_):
            train, held = np.arange(len(x)), []
        self.held_out_ = np.asarray(held, np.int64)
        with torch.random.fork_rng():
            torch.manual_seed(check_random_state(self.random_state).randint(2**31))
            module = self._build(pretrained=self.pretrained)
            self._train(module, x, torch.from_numpy(codes), torch.as_tensor(train), torch.as_tensor(held))
        self._module: nn.Sequential | None = None
        return self

    def _train(
        self, module: nn.Sequential, x: torch.Tensor, y: torch.Tensor, train: torch.Tensor, held: torch.Tensor
    ) -> None:
        device = _device()
        n_batches = min(-(-len(train) // self.batch_size), len(train) // 2)  # Batch normalisation needs two inputs.
        adam = torch.optim.Adam(module.parameters(), self.learning_rate, fused=True)
        balance = (1 / torch.bincount(y[train])).to(device)
        # Only the image networks have products large enough to repay the conversions.
        autocast = torch.autocast(device.type, torch.bfloat16, enabled=x.ndim == 4 and _has_bfloat16(device))
        self.history_: dict[str, list[float]] = {}
        least = np.inf
        for epoch in progress(range(self.epochs), "Training"):
            module.train()
            order, outputs = train[torch.randperm(len(train))], []
            batches = order.tensor_split(n_batches)
            for step, rows in enumerate(batches):
                share = SCHEDULES[self.schedule]((epoch + step / n_batches) / self.epochs)
                adam.param_groups[0]["lr"] = float(self.learning_rate * share)
                with autocast:
                    scores = module(_placed(x[rows])).float()
                adam.zero_grad()
                nn.functional.cross_entropy(scores, y[rows].to(device), balance).backward()
                if x.ndim == 3:  # One exploding gradient can undo an LSTM's training.
                    nn.utils.clip_grad_norm_(module.parameters(), 1.0, foreach=True)
                adam.step()
                outputs.append(scores.detach())
            loss = self._record("", torch.cat(outputs).cpu(), y[order])
            if not np.isfinite(loss):
                raise InputError(f"Training diverged in epoch {epoch + 1}. Lower the learning rate.")
            if x.ndim == 4 and (len(held) or epoch + 1 == self.epochs):
                # A deep network's running statistics trail its weights, and after few steps it would name one class.
                with autocast:
                    torch.optim.swa_utils.update_bn((_placed(x[rows]) for rows in batches[:8]), module)
            if len(held):
                loss = self._record("validation_", _forward(module, x[held]), y[held])
            if loss < least if len(held) else epoch + 1 == self.epochs:
                least, self.best_epoch_ = loss, epoch + 1
                self.weights_ = {name: value.cpu().numpy().copy() for name, value in module.state_dict().items()}
            elif len(held) and epoch + 1 - self.best_epoch_ >= (self.patience or 0):
                break

    def _record(self, prefix: str, scores: torch.Tensor, y: torch.Tensor) -> float:
        """Add an epoch's loss and accuracy to the history, and return the loss."""
        loss = nn.functional.cross_entropy(scores, y, 1 / torch.bincount(y)).item()
        self.history_.setdefault(f"{prefix}loss", []).append(loss)
        self.history_.setdefault(f"{prefix}accuracy", []).append((scores.argmax(1) == y).double().mean().item())
        return loss

    def _build(self, *, pretrained: bool = False) -> nn.Sequential:
        shape, n_classes = tuple(self.shape_), len(self.classes_)
        if callable(self.network):
            module = self.network(shape, n_classes)
        else:
            module = build(self.network, shape, n_classes, pretrained=pretrained)
        return module.to(_device(), memory_format=torch.channels_last)  # type: ignore[call-overload]

    @property
    def module(self) -> nn.Sequential:
        """The trained torch network, rebuilt from `weights_` on first use."""
        check_is_fitted(self)
        module = getattr(self, "_module", None)
        if module is None:
            with torch.random.fork_rng():
                module = self._build()
            module.load_state_dict({name: torch.tensor(value) for name, value in self.weights_.items()})
            self._module = module.eval()
        return module

    def _apply(self, module: nn.Module, X: np.ndarray) -> torch.Tensor:
        x = _tensor(X)
        if list(x.shape[1:]) != list(self.shape_):
            raise InputError(f"The network was trained on inputs of shape {self.shape_}, not {list(x.shape[1:])}.")
        return _forward(module, x)

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        """The softmax of the class scores, (count, classes)."""
        return self._apply(self.module, X).double().softmax(1).numpy()

    def predict(self, X: np.ndarray) -> np.ndarray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def embed(self, X: np.ndarray) -> np.ndarray:
        """The learned features that the last layer sees, (count, features)."""
        return self._apply(self.module[:-1], X).numpy()

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_module": None}


def _tensor(X: np.ndarray) -> torch.Tensor:
    X = np.require(X, np.float32, ["C", "W"])
    if not X.size or not np.isfinite(X).all():
        raise InputError("The network's input is empty, or holds NaN or infinity. Check the stage before it.")
    return torch.from_numpy(X)


def _device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu")


def _has_bfloat16(device: torch.device) -> bool:
    """Whether the hardware computes in bfloat16. Emulating it is several times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def _placed(x: torch.Tensor) -> torch.Tensor:
    return x.to(_device(), memory_format=torch.channels_last if x.ndim == 4 else torch.preserve_format)


def _forward(module: nn.Module, x: torch.Tensor) -> torch.Tensor:
    """Outputs in float32 on the CPU, computed in chunks so that memory does not grow with the count."""
    if module.training:
        module.eval()
    with torch.inference_mode():
        return torch.cat([module(_placed(chunk)).cpu() for chunk in x.split(max(_CHUNK_VALUES // x[0].numel(), 1))])
