"""The PyTorch twins' forward passes, on its own fused kernels wherever it has one."""

from __future__ import annotations

from collections.abc import Callable
from types import SimpleNamespace

import torch
import torch.nn.functional as F
from torch import Tensor

import problems
from sizes import resnet_blocks

Tree = dict[str, Tensor]


def dense(w: Tree, name: str, x: Tensor) -> Tensor:
    return torch.addmm(w[name + "_b"], x, w[name + "_w"])


def stack(w: Tree, x: Tensor, activation: Callable[[Tensor], Tensor]) -> Tensor:
    last = len(w) // 2 - 1
    for index in range(last):
        x = activation(dense(w, f"dense{index}", x))
    return dense(w, f"dense{last}", x)


def overhead(w: Tree, size: SimpleNamespace, x: Tensor, y: Tensor) -> Tensor:
    return F.mse_loss(w["w"] * x, y)


def mlp(w: Tree, size: SimpleNamespace, x: Tensor, labels: Tensor) -> Tensor:
    return F.cross_entropy(stack(w, x, F.relu), labels.long())


def pinn(w: Tree, size: SimpleNamespace, x: Tensor, t: Tensor, forcing: Tensor) -> Tensor:
    u = stack(w, torch.cat([x.requires_grad_(), t.requires_grad_()], 1), torch.tanh)
    u_x, u_t = torch.autograd.grad(u.sum(), [x, t], create_graph=True)
    (u_xx,) = torch.autograd.grad(u_x.sum(), [x], create_graph=True)
    return F.mse_loss(u_t + u * u_x - problems.VISCOSITY * u_xx, forcing)


def functional_pinn(w: Tree, size: SimpleNamespace, x: Tensor, t: Tensor, forcing: Tensor) -> Tensor:
    """`pinn` through torch.func, because torch.compile has no double backward."""

    def first_derivatives(x: Tensor) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        u, pull_back = torch.func.vjp(lambda x, t: stack(w, torch.cat([x, t], 1), torch.tanh), x, t)
        u_x, u_t = pull_back(torch.ones_like(u))
        return u_x, (u, u_t)

    u_x, pull_back, (u, u_t) = torch.func.vjp(first_derivatives, x, has_aux=True)
    (u_xx,) = pull_back(torch.ones_like(u_x))
    return F.mse_loss(u_t + u * u_x - problems.VISCOSITY * u_xx, forcing)


def normalized_conv(w: Tree, name: str, x: Tensor, stride: int) -> Tensor:
    x = F.conv2d(x, w[name + "_w"], stride=stride, padding=w[name + "_w"].shape[-1] // 2)
    state = (w[name + part] for part in ("_mean", "_variance", "_scale", "_offset"))
    return F.batch_norm(x, *state, training=True, momentum=1 - problems.AVERAGE_DECAY, eps=problems.NORM_EPSILON)


def cnn(w: Tree, size: SimpleNamespace, x: Tensor, labels: Tensor) -> Tensor:
    x = x.permute(0, 3, 1, 2)  # a channels-last view, not a copy
    for index, (_, stride, _) in enumerate(size.convs):
        x = F.max_pool2d(F.relu(normalized_conv(w, f"conv{index}", x, stride), inplace=True), 2)
    return F.cross_entropy(dense(w, "head", x.permute(0, 2, 3, 1).flatten(1)), labels.long())


def resnet(w: Tree, size: SimpleNamespace, x: Tensor, labels: Tensor) -> Tensor:
    x = F.relu(normalized_conv(w, "conv0", x.permute(0, 3, 1, 2), 1), inplace=True)
    for name, stride, inputs, outputs in resnet_blocks(size):
        shortcut = F.pad(x[:, :, ::2, ::2], (0, 0, 0, 0, 0, outputs - inputs)) if stride > 1 else x
        x = F.relu(normalized_conv(w, name + "a", x, stride), inplace=True)
        x = F.relu(normalized_conv(w, name + "b", x, 1) + shortcut, inplace=True)
    return F.cross_entropy(dense(w, "head", x.mean((2, 3))), labels.long())


def embedding(w: Tree, size: SimpleNamespace, users: Tensor, items: Tensor, ratings: Tensor) -> Tensor:
    products = F.embedding(users, w["users"], sparse=True) * F.embedding(items, w["items"], sparse=True)
    return F.mse_loss(products.sum(1), ratings)


def transformer(w: Tree, size: SimpleNamespace, tokens: Tensor, labels: Tensor) -> Tensor:
    def norm(name: str, x: Tensor) -> Tensor:
        return F.layer_norm(x, [size.width], w[name + "_scale"], w[name + "_offset"], problems.NORM_EPSILON)

    def attend(qkv: Tensor) -> Tensor:
        query, key, value = qkv.view(size.batch, size.seq, 3, size.heads, -1).permute(2, 0, 3, 1, 4)
        return F.scaled_dot_product_attention(query, key, value, is_causal=True).transpose(1, 2).reshape(-1, size.width)

    x = (F.embedding(tokens, w["tokens"]) + w["positions"]).view(-1, size.width)
    for layer in range(size.layers):
        x = x + dense(w, f"merge{layer}", attend(dense(w, f"qkv{layer}", norm(f"attention_norm{layer}", x))))
        x = x + dense(
            w, f"down{layer}", F.gelu(dense(w, f"up{layer}", norm(f"mlp_norm{layer}", x)), approximate="tanh")
        )
    return F.cross_entropy(dense(w, "head", norm("final_norm", x)), labels.long())


def lstm(w: Tree, size: SimpleNamespace, sequence: Tensor, labels: Tensor) -> Tensor:
    """The kernel behind torch.nn.LSTM, with its second bias held at zero."""
    zeros = torch.zeros(1, size.batch, size.units)
    parameters = [w["input_w"], w["hidden_w"], w["gates_b"], torch.zeros(4 * size.units)]
    _, hidden, _ = torch.lstm(sequence, (zeros, zeros), parameters, True, 1, 0.0, True, False, False)
    return F.cross_entropy(dense(w, "head", hidden[0]), labels.long())
