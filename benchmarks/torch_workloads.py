"""The PyTorch twins: fused optimizers; with `compiled`, the model goes through torch.compile."""

from __future__ import annotations

import numpy as np
import torch
from torch import Tensor

import problems
import torch_models as models
from problems import Batch, Problem, Program
from torch_models import Tree

WATCHED_AVERAGE = {"mlp": "dense0_w", "cnn": "conv0_w", "resnet": "conv0_w"}


def _native_weights(problem: Problem) -> Tree:
    """The shared weights, in the layouts that torch's convolution and LSTM kernels take."""
    weights = {name: torch.tensor(value) for name, value in problem.weights.items()}
    for name, weight in weights.items():
        if weight.ndim == 4:
            weights[name] = weight.permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last)
    if "gates_w" in weights:
        parts = weights.pop("gates_w").split([problem.size.inputs, problem.size.units])
        weights["input_w"], weights["hidden_w"] = (part.T.contiguous() for part in parts)
    return weights


def _shared_layout(tensor: Tensor) -> np.ndarray:
    return (tensor.permute(2, 3, 1, 0) if tensor.ndim == 4 else tensor).numpy().copy()


def _optimizer(workload: str, weights: list[Tensor], rate: float) -> torch.optim.Optimizer:
    if workload in ("overhead", "lstm", "embedding"):
        return torch.optim.SGD(weights, rate, fused=workload != "embedding")
    if workload in ("cnn", "resnet"):
        return torch.optim.SGD(weights, rate, momentum=problems.MOMENTUM, fused=True)
    return torch.optim.Adam(
        weights, rate, (problems.ADAM_BETA1, problems.ADAM_BETA2), problems.ADAM_EPSILON, fused=True
    )


def _training(workload: str, problem: Problem, compiled: bool) -> Program:
    weights = {name: weight.requires_grad_() for name, weight in _native_weights(problem).items()}
    buffers = {name: torch.tensor(value) for name, value in problem.buffers.items()}
    state, trained = {**weights, **buffers}, list(weights.values())
    watched = WATCHED_AVERAGE.get(workload)
    shadows = {name: weight.detach().clone() for name, weight in weights.items()} if watched else {}
    optimizer = _optimizer(workload, trained, problem.learning_rate)
    model = getattr(models, workload)
    if compiled:
        model = torch.compile(models.functional_pinn if workload == "pinn" else model, fullgraph=True)

    def step(batch: Batch) -> float:
        optimizer.zero_grad()
        loss = model(state, problem.size, *map(torch.from_numpy, batch))
        loss.backward(inputs=trained)
        if workload == "lstm":
            torch.nn.utils.clip_grad_norm_(trained, problems.CLIP_NORM, foreach=True)
        optimizer.step()
        if shadows:
            with torch.no_grad():
                torch._foreach_lerp_(list(shadows.values()), trained, 1 - problems.AVERAGE_DECAY)
        return loss.item()

    def averages() -> problems.Weights:
        tensors = {watched: shadows[watched], **buffers} if watched else {}
        tensors.update({"items": weights["items"].detach()} if workload == "embedding" else {})
        return {name: _shared_layout(tensor) for name, tensor in tensors.items()}

    return Program(step, averages)


def _ema(problem: Problem, compiled: bool) -> Program:
    weights = list(_native_weights(problem).values())
    shadows = [weight.clone() for weight in weights]
    return Program(
        (_compiled_ema_step if compiled else _eager_ema_step)(weights, shadows, problem.learning_rate),
        lambda: {"w0": _shared_layout(shadows[0])},
    )


def _eager_ema_step(weights: list[Tensor], shadows: list[Tensor], rate: float) -> problems.StepFunction:
    optimizer = _optimizer("ema", weights, rate)
    for weight in weights:
        weight.grad = torch.empty_like(weight)

    def step(batch: Batch) -> float:
        loss = weights[0][0].square().mean()
        for weight in weights:
            torch.sub(weight, float(batch[0]), out=weight.grad)
        optimizer.step()
        torch._foreach_lerp_(shadows, weights, 1 - problems.AVERAGE_DECAY)
        return loss.item()

    return step


def _compiled_ema_step(weights: list[Tensor], shadows: list[Tensor], rate: float) -> problems.StepFunction:
    """Adam is spelled out so that Inductor can fuse gradient, update and average into one pass."""
    firsts, seconds = ([torch.zeros_like(weight) for weight in weights] for _ in range(2))
    count = 0

    @torch.compile(fullgraph=True)
    def update(
        weight: Tensor, first: Tensor, second: Tensor, shadow: Tensor, target: Tensor, step_size: Tensor
    ) -> None:
        gradient = weight - target
        first += (1 - problems.ADAM_BETA1) * (gradient - first)
        second += (1 - problems.ADAM_BETA2) * (gradient * gradient - second)
        weight -= step_size * first / (second.sqrt() + problems.ADAM_EPSILON)
        shadow += (1 - problems.AVERAGE_DECAY) * (weight - shadow)

    def step(batch: Batch) -> float:
        nonlocal count
        count += 1
        step_size = torch.tensor(rate * (1 - problems.ADAM_BETA2**count) ** 0.5 / (1 - problems.ADAM_BETA1**count))
        loss, target = weights[0][0].square().mean(), torch.from_numpy(batch[0])
        for state in zip(weights, firsts, seconds, shadows):
            update(*state, target, step_size)
        return loss.item()

    return step


def _policy(problem: Problem, compiled: bool) -> Program:
    weights = _native_weights(problem)  # none requires a gradient, so autograd records nothing
    act = torch.compile(models.stack, fullgraph=True) if compiled else models.stack
    return Program(lambda batch: act(weights, torch.from_numpy(batch[0]), torch.tanh).numpy())


def _matmul(problem: Problem, compiled: bool) -> Program:
    weights, c = _native_weights(problem), torch.tensor(problem.buffers["c"])
    return Program(lambda batch: torch.mm(weights["a"], weights["b"], out=c)[0].square().mean().item())


def build(workload: str, problem: Problem, compiled: bool) -> Program:
    special = {"ema": _ema, "policy": _policy, "matmul": _matmul}.get(workload)
    return special(problem, compiled) if special else _training(workload, problem, compiled)
