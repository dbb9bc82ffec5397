import json
import os
import runpy
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest

import minigraph as tf

EXAMPLE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "gpt2.py"))
TINY = {"n_embd": 8, "n_head": 2, "n_layer": 2, "n_positions": 16, "vocab_size": 50, "layer_norm_epsilon": 1e-5}


def numpy_logits(tokens, weights):
    """Reads the whole sequence afresh, head by head, without a cache."""

    def normalize(x, name):
        standard = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return standard * weights[f"{name}/weight"] + weights[f"{name}/bias"]

    def dense(x, name):
        return x @ weights[f"{name}/weight"] + weights[f"{name}/bias"]

    def head(queries, keys, values):
        shares = np.tril(np.exp(queries @ keys.T / np.sqrt(keys.shape[1])))
        return shares / shares.sum(1, keepdims=True) @ values

    x = weights["wte/weight"][tokens] + weights["wpe/weight"][: len(tokens)]
    for layer in ("h/0", "h/1"):
        parts = np.split(dense(normalize(x, f"{layer}/ln_1"), f"{layer}/attn/c_attn"), 6, 1)
        x = x + dense(np.hstack([head(*parts[0::2]), head(*parts[1::2])]), f"{layer}/attn/c_proj")
        y = dense(normalize(x, f"{layer}/ln_2"), f"{layer}/mlp/c_fc")
        x = x + dense(y / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (y + 0.044715 * y**3))), f"{layer}/mlp/c_proj")
    return weights["wte/weight"] @ normalize(x[-1], "ln_f")


def test_a_tiny_model_generates_what_numpy_does():
    prompts, random = [[3, 1, 4], [15, 9, 26]], np.random.default_rng(0)
    prompt = tf.placeholder(tf.int32, [None, None])
    logits, _ = EXAMPLE["next_logits"](prompt, None, TINY)
    tokens = EXAMPLE["generate"](prompt, 10, TINY)
    weights = {each.op.name: random.normal(0, 0.5, each.shape.as_list()) for each in tf.global_variables()}
    weights["wpe/weight"] *= 30  # Or else the model repeats one token, which would test little.
    weights["ln_f/bias"] *= 0.1
    with tf.Session() as session:
        for variable in tf.global_variables():
            variable.load(weights[variable.op.name], session)
        logits, tokens = session.run([logits, tokens], {prompt: prompts})
    np.testing.assert_allclose(logits, [numpy_logits(each, weights) for each in prompts], rtol=1e-4, atol=1e-4)
    for sequence in prompts:
        for _ in range(10):
            sequence.append(numpy_logits(sequence, weights).argmax())
    assert tokens.tolist() == [sequence[3:] for sequence in prompts]
    assert len(np.unique(tokens)) > 3


@pytest.mark.transformers
def test_the_published_model_generates_what_transformers_does():
    script = """
        import json, sys
        from transformers import AutoModelForCausalLM, AutoTokenizer

        model, tokenizer = AutoModelForCausalLM.from_pretrained(sys.argv[1]), AutoTokenizer.from_pretrained(sys.argv[1])
        prompts = [tokenizer(text, return_tensors="pt") for text in sys.argv[2:]]
        print(json.dumps([model.generate(**x, max_new_tokens=30, do_sample=False)[0, -30:].tolist() for x in prompts]))
    """
    texts = ["Alan Turing theorized that computers would one day", "Hello"]
    command = [os.environ.get("PEERS_PYTHON", sys.executable), "-c", textwrap.dedent(script), EXAMPLE["MODEL"], *texts]
    expected = json.loads(subprocess.check_output(command, text=True).splitlines()[-1])
    writer = EXAMPLE["Writer"]()
    assert [writer.continue_tokens(writer.tokenizer.encode(text).ids, 30) for text in texts] == expected
