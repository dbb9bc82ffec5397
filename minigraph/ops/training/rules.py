"""The optimizers' update rules. The order of the arithmetic is TensorFlow's, so that training rounds alike."""

from __future__ import annotations

from typing import TypeAlias

from minigraph.ir import Value, prim
from minigraph.ops.training.updates import update

NewValues: TypeAlias = tuple[Value, ...]


def _toward(average: Value, value: Value, decay: Value) -> Value:
    return average + (value - average) * (1 - decay)


def _sign(x: Value) -> Value:
    return prim.select(x > 0, 1, prim.select(x < 0, -1, x))


def _shrink(x: Value, amount: Value) -> Value:
    """Moves `x` toward zero by `amount`, if that is positive, and stops there."""
    amount = prim.max(amount, 0)
    return x - prim.max(prim.min(x, amount), -amount)


def _check_rate_and_strengths(lr: Value, **strengths: Value) -> None:
    prim.check(lr > 0, "lr is not a positive scalar")
    for name, strength in strengths.items():
        prim.check(strength >= 0, "{} regularization strength is not a non-negative scalar", name)


@update("GradientDescent", variables=1, sparse=False)
def gradient_descent(var: Value, alpha: Value, delta: Value) -> NewValues:
    """Subtracts `alpha * delta` from `var`."""
    return (var - delta * alpha,)


@update("ProximalGradientDescent", variables=1)
def proximal_gradient_descent(var: Value, alpha: Value, l1: Value, l2: Value, delta: Value) -> NewValues:
    """A step of gradient descent, and then the proximal step of the L1 and L2 penalties."""
    return (_shrink(var - delta * alpha, alpha * l1) / (1 + l2 * alpha),)


@update("Momentum", variables=2)
def momentum(
    var: Value, accum: Value, lr: Value, grad: Value, momentum: Value, *, use_nesterov: bool = False
) -> NewValues:
    """A step along a decaying sum of gradients."""
    accum = accum * momentum + grad
    return var - (grad * lr + accum * momentum * lr if use_nesterov else accum * lr), accum


@update("KerasMomentum", variables=2, ref=False)
def keras_momentum(
    var: Value, accum: Value, lr: Value, grad: Value, momentum: Value, *, use_nesterov: bool = False
) -> NewValues:
    """Momentum with the learning rate inside the sum."""
    accum = accum * momentum - grad * lr
    return var + (accum * momentum - grad * lr if use_nesterov else accum), accum


@update("Adagrad", variables=2)
def adagrad(var: Value, accum: Value, lr: Value, grad: Value, *, update_slots: bool = True) -> NewValues:
    """A step scaled by the root of the sum of squared gradients."""
    accum = accum + grad * grad if update_slots else accum
    return var - grad * lr / prim.sqrt(accum), accum


@update("AdagradV2", variables=2)
def adagrad_v2(
    var: Value, accum: Value, lr: Value, epsilon: Value, grad: Value, *, update_slots: bool = True
) -> NewValues:
    """Adagrad with `epsilon` added to the root."""
    accum = accum + grad * grad if update_slots else accum
    return var - grad * lr / (prim.sqrt(accum) + epsilon), accum


@update("ProximalAdagrad", variables=2)
def proximal_adagrad(var: Value, accum: Value, lr: Value, l1: Value, l2: Value, grad: Value) -> NewValues:
    """A step of Adagrad, and then the proximal step of the L1 and L2 penalties."""
    _check_rate_and_strengths(lr, l1=l1, l2=l2)
    accum = accum + grad * grad
    rate = lr / prim.sqrt(accum)
    return _shrink(var - grad * rate, rate * l1) / (1 + l2 * rate), accum


@update("AdagradDA", variables=3)
def adagrad_da(
    var: Value,
    gradient_accumulator: Value,
    gradient_squared_accumulator: Value,
    grad: Value,
    lr: Value,
    l1: Value,
    l2: Value,
    global_step: Value,
) -> NewValues:
    """Dual averaging: `var` follows from the sums of all gradients and of their squares."""
    total, squares = gradient_accumulator + grad, gradient_squared_accumulator + grad * grad
    steps = prim.convert(global_step, lr.element)
    return -lr * _shrink(total, l1 * steps) / (l2 * steps * lr + prim.sqrt(squares)), total, squares


@update("Adadelta", variables=3)
def adadelta(
    var: Value, accum: Value, accum_update: Value, lr: Value, rho: Value, epsilon: Value, grad: Value
) -> NewValues:
    """A step scaled by the ratio of recent steps to recent gradients."""
    accum = accum * rho + grad * grad * (1 - rho)
    change = prim.sqrt(accum_update + epsilon) / prim.sqrt(accum + epsilon) * grad
    return var - change * lr, accum, accum_update * rho + change * change * (1 - rho)


@update("RMSProp", variables=3)
def rms_prop(
    var: Value, ms: Value, mom: Value, lr: Value, rho: Value, momentum: Value, epsilon: Value, grad: Value
) -> NewValues:
    """Momentum on gradients scaled by their recent root mean square."""
    ms = _toward(ms, grad * grad, rho)
    mom = mom * momentum + grad * lr / prim.sqrt(ms + epsilon)
    return var - mom, ms, mom


@update("CenteredRMSProp", variables=4)
def centered_rms_prop(
    var: Value, mg: Value, ms: Value, mom: Value, lr: Value, rho: Value, momentum: Value, epsilon: Value, grad: Value
) -> NewValues:
    """Momentum on gradients scaled by their recent standard deviation."""
    mg, ms = _toward(mg, grad, rho), _toward(ms, grad * grad, rho)
    mom = mom * momentum + grad * lr / prim.sqrt(ms - mg * mg + epsilon)
    return var - mom, mg, ms, mom


def _debiased_rate(lr: Value, beta1_power: Value, beta2_power: Value) -> Value:
    return lr * prim.sqrt(1 - beta2_power) / (1 - beta1_power)


@update("Adam", variables=3, sparse=False)
def adam(
    var: Value,
    m: Value,
    v: Value,
    beta1_power: Value,
    beta2_power: Value,
    lr: Value,
    beta1: Value,
    beta2: Value,
    epsilon: Value,
    grad: Value,
    *,
    use_nesterov: bool = False,
) -> NewValues:
    """A step along the gradients' recent mean, scaled by their recent root mean square."""
    m, v = _toward(m, grad, beta1), _toward(v, grad * grad, beta2)
    direction = grad * (1 - beta1) + beta1 * m if use_nesterov else m
    return var - direction * _debiased_rate(lr, beta1_power, beta2_power) / (prim.sqrt(v) + epsilon), m, v


@update("AdamWithAmsgrad", variables=4, sparse=False, ref=False)
def adam_with_amsgrad(
    var: Value,
    m: Value,
    v: Value,
    vhat: Value,
    beta1_power: Value,
    beta2_power: Value,
    lr: Value,
    beta1: Value,
    beta2: Value,
    epsilon: Value,
    grad: Value,
) -> NewValues:
    """Adam scaled by the greatest mean square so far."""
    m, v = _toward(m, grad, beta1), _toward(v, grad * grad, beta2)
    vhat = prim.max(vhat, v)
    return var - m * _debiased_rate(lr, beta1_power, beta2_power) / (prim.sqrt(vhat) + epsilon), m, v, vhat


@update("AdaMax", variables=3, sparse=False)
def ada_max(
    var: Value,
    m: Value,
    v: Value,
    beta1_power: Value,
    lr: Value,
    beta1: Value,
    beta2: Value,
    epsilon: Value,
    grad: Value,
) -> NewValues:
    """Adam scaled by a decaying maximum of the gradients' magnitudes."""
    m, v = _toward(m, grad, beta1), prim.max(beta2 * v, abs(grad))
    return var - lr / (1 - beta1_power) * (m / (v + epsilon)), m, v


@update("AddSign", variables=2, sparse=False)
def add_sign(var: Value, m: Value, lr: Value, alpha: Value, sign_decay: Value, beta: Value, grad: Value) -> NewValues:
    """A step that is longer by a term where the gradient has the sign of its recent mean."""
    m = m * beta + grad * (1 - beta)
    return var - lr * (alpha + sign_decay * (_sign(grad) * _sign(m))) * grad, m


@update("PowerSign", variables=2, sparse=False)
def power_sign(
    var: Value, m: Value, lr: Value, logbase: Value, sign_decay: Value, beta: Value, grad: Value
) -> NewValues:
    """A step that is longer by a factor where the gradient has the sign of its recent mean."""
    m = m * beta + grad * (1 - beta)
    return var - lr * prim.exp(logbase * sign_decay * (_sign(grad) * _sign(m))) * grad, m


def _follow_leader(
    var: Value, accum: Value, linear: Value, grad: Value, pull: Value, lr: Value, l1: Value, l2: Value, lr_power: Value
) -> NewValues:
    """`grad` sets the learning rates, and `pull` is what the linear term gains."""
    new_accum = accum + grad * grad
    is_root = prim.known(lr_power) == -0.5
    old_scale, scale = (prim.sqrt(each) if is_root else prim.pow(each, -lr_power) for each in (accum, new_accum))
    linear = linear + (pull - (scale - old_scale) / lr * var)
    # Where the penalty wins the result is zero even if the divisor is, as it is before any gradient has come.
    return prim.select(abs(linear) <= l1, 0, -_shrink(linear, l1) / (scale / lr + 2 * l2)), new_accum, linear


def _check_ftrl(lr: Value, lr_power: Value, **strengths: Value) -> None:
    _check_rate_and_strengths(lr, **strengths)
    prim.check(lr_power <= 0, "lr_power is not a non-positive scalar")


@update("Ftrl", variables=3)
def ftrl(
    var: Value, accum: Value, linear: Value, grad: Value, lr: Value, l1: Value, l2: Value, lr_power: Value
) -> NewValues:
    """A step of follow-the-regularized-leader."""
    _check_ftrl(lr, lr_power, l1=l1, l2=l2)
    return _follow_leader(var, accum, linear, grad, grad, lr, l1, l2, lr_power)


@update("FtrlV2", variables=3)
def ftrl_v2(
    var: Value,
    accum: Value,
    linear: Value,
    grad: Value,
    lr: Value,
    l1: Value,
    l2: Value,
    l2_shrinkage: Value,
    lr_power: Value,
) -> NewValues:
    """A step of follow-the-regularized-leader, with an L2 penalty on the loss that leaves the rates alone."""
    _check_ftrl(lr, lr_power, l1=l1, l2=l2, l2_shrinkage=l2_shrinkage)
    return _follow_leader(var, accum, linear, grad, grad + 2 * l2_shrinkage * var, lr, l1, l2, lr_power)
