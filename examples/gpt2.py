"""GPT-2 continues a prompt. All the tokens come from one `session.run`, whose loop grows a cache of keys and values.

It needs `pip install '.[gpt2]'`, and downloads 550 MB of weights from Hugging Face on its first run.
"""

import argparse
import json
from pathlib import Path

import numpy as np

import minigraph as tf

MODEL = "openai-community/gpt2"


def normalize(x, config, name):
    with tf.variable_scope(name):
        scale, offset = (tf.get_variable(each, [config["n_embd"]]) for each in ("weight", "bias"))
    centered = x - tf.reduce_mean(x, -1, keepdims=True)
    variance = tf.reduce_mean(tf.square(centered), -1, keepdims=True)
    return centered * tf.rsqrt(variance + config["layer_norm_epsilon"]) * scale + offset


def dense(x, width, name):
    with tf.variable_scope(name):
        weight, bias = tf.get_variable("weight", [x.shape[-1], width]), tf.get_variable("bias", [width])
    return tf.tensordot(x, weight, 1) + bias


def gelu(x):
    return 0.5 * x * (1 + tf.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x * x * x)))


def attend(x, positions, past, config):
    """`past` is None or the keys and values of earlier tokens, each `[batch, head, time, depth]`."""
    width, heads = config["n_embd"], config["n_head"]
    batch, count = tf.shape(x)[0], tf.shape(x)[1]
    queries, keys, values = (
        tf.transpose(tf.reshape(part, [batch, count, heads, width // heads]), [0, 2, 1, 3])
        for part in tf.split(dense(x, 3 * width, "c_attn"), 3, -1)
    )
    if past is not None:
        keys, values = tf.concat([past[0], keys], 2), tf.concat([past[1], values], 2)
    scores = tf.matmul(queries, keys, transpose_b=True) / np.sqrt(width // heads)
    is_later = tf.range(tf.shape(keys)[2]) > positions[:, None]
    mixed = tf.matmul(tf.nn.softmax(tf.where_v2(is_later, -np.inf, scores)), values)
    return dense(tf.reshape(tf.transpose(mixed, [0, 2, 1, 3]), [batch, count, width]), width, "c_proj"), (keys, values)


def next_logits(tokens, cache, config):
    """Scores the token that follows `tokens`, which follow those in the cache. Also gives the longer cache."""
    width = config["n_embd"]
    words = tf.get_variable("wte/weight", [config["vocab_size"], width])
    places = tf.get_variable("wpe/weight", [config["n_positions"], width])
    positions = tf.range(tf.shape(tokens)[1]) + (0 if cache is None else tf.shape(cache[0][0])[2])
    x, longer = tf.gather(words, tokens) + tf.gather(places, positions), []
    for layer, past in enumerate(cache or [None] * config["n_layer"]):
        with tf.variable_scope(f"h/{layer}"):
            normalized = normalize(x, config, "ln_1")
            with tf.variable_scope("attn"):
                attended, present = attend(normalized, positions, past, config)
            x += attended
            x += dense(gelu(dense(normalize(x, config, "ln_2"), 4 * width, "mlp/c_fc")), width, "mlp/c_proj")
        longer.append(present)
    return tf.matmul(normalize(x[:, -1], config, "ln_f"), words, transpose_b=True), longer


def generate(prompt, count, config, temperature=0.0):
    """The `count` tokens, at least one, that follow each row of `prompt`. At temperature 0 they are the likeliest."""

    def step(tokens, cache):
        with tf.variable_scope(tf.get_variable_scope(), reuse=tf.AUTO_REUSE):
            logits, cache = next_logits(tokens, cache, config)
        if temperature:
            return tf.random.categorical(logits / temperature, 1, tf.int32), cache
        return tf.argmax(logits, -1, output_type=tf.int32)[:, None], cache

    def extend(tokens, cache):
        token, cache = step(tokens[:, -1, None], cache)
        return tf.concat([tokens, token], 1), cache

    growing = tf.TensorShape([None, config["n_head"], None, config["n_embd"] // config["n_head"]])
    shapes = tf.TensorShape([None, None]), [(growing, growing)] * config["n_layer"]
    return tf.while_loop(lambda tokens, _: tf.shape(tokens)[1] < count, extend, step(prompt, None), shapes)[0]


class Writer:
    """A published model, with its tokenizer, in a session."""

    def __init__(self, model=MODEL, temperature=0.0, session_config=None):
        from huggingface_hub import hf_hub_download
        from safetensors import safe_open
        from tokenizers import Tokenizer

        self.config = json.loads(Path(hf_hub_download(model, "config.json")).read_text())
        self.tokenizer = Tokenizer.from_file(hf_hub_download(model, "tokenizer.json")).compile()
        with tf.Graph().as_default(), safe_open(hf_hub_download(model, "model.safetensors"), "numpy") as weights:
            self.prompt, self.count = tf.placeholder(tf.int32, [1, None]), tf.placeholder(tf.int32, [])
            self.tokens = generate(self.prompt, self.count, self.config, temperature)
            self.session = tf.Session(config=session_config)
            keys = {key.removeprefix("transformer.").replace(".", "/"): key for key in weights.keys()}  # noqa: SIM118
            for variable in tf.global_variables():
                variable.load(weights.get_tensor(keys[variable.op.name]), self.session)

    def continue_tokens(self, prompt, count):
        room = self.config["n_positions"]
        if not prompt or not 0 < count <= room - len(prompt):
            raise ValueError(
                f"The prompt's {len(prompt)} tokens and {count} more must each be 1 or more, and fit {room}."
            )
        return self.session.run(self.tokens, {self.prompt: [prompt], self.count: count})[0].tolist()

    def continue_text(self, prompt, count):
        return self.tokenizer.decode(self.continue_tokens(self.tokenizer.encode(prompt).ids, count))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="The best thing about a compiler is")
    parser.add_argument("--tokens", type=int, default=40)
    parser.add_argument("--temperature", type=float, default=0.0)
    parser.add_argument("--model", default=MODEL)
    arguments = parser.parse_args()
    writer = Writer(arguments.model, arguments.temperature)
    print(arguments.prompt + writer.continue_text(arguments.prompt, arguments.tokens))


if __name__ == "__main__":
    main()
