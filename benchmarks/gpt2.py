"""Times greedy generation by examples/gpt2.py and by `transformers`, in turns, and compares their tokens.

PEERS_PYTHON names an interpreter that has PyTorch and `transformers`.
"""

import argparse
import json
import runpy
import subprocess
from pathlib import Path
from time import perf_counter

from report import table
from systems import SYSTEMS

MODEL = "openai-community/gpt2"
SENTENCE = "The best thing about a compiler is that it never tires of reading the same program."
# How many sentences the prompt has, and how many tokens follow it.
TASKS = ((1, 64), (24, 1), (24, 64))


def minigraph_generator(threads):
    import minigraph as tf

    example = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "gpt2.py"))
    writer = example["Writer"](MODEL, session_config=tf.ConfigProto(intra_op_parallelism_threads=threads))
    return lambda text, count: writer.continue_tokens(writer.tokenizer.encode(text).ids, count)


def transformers_generator(threads):
    import torch
    from transformers import AutoModelForCausalLM, AutoTokenizer

    if threads:
        torch.set_num_threads(threads)
    model, tokenizer = AutoModelForCausalLM.from_pretrained(MODEL), AutoTokenizer.from_pretrained(MODEL)

    @torch.inference_mode()
    def generate(text, count):
        prompt = tokenizer(text, return_tensors="pt")
        tokens = model.generate(**prompt, max_new_tokens=count, do_sample=False, eos_token_id=None)
        return tokens[0, prompt.input_ids.shape[1] :].tolist()

    return generate


GENERATORS = {"minigraph": minigraph_generator, "torch": transformers_generator}


def measure(system, threads):
    """For each task, the seconds of its second run, and its tokens."""
    generate, results = GENERATORS[system](threads), []
    for sentences, count in TASKS:
        for _ in range(2):
            start = perf_counter()
            tokens = generate(" ".join([SENTENCE] * sentences), count)
        results.append((perf_counter() - start, tokens))
    return results


def measure_apart(system, threads):
    command = [SYSTEMS[system].python, __file__, "--only", system, "--threads", str(threads)]
    return json.loads(subprocess.check_output(command, text=True).splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=0, help="0 leaves each system its default")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", choices=GENERATORS, help="measure one system in this process, and print JSON")
    arguments = parser.parse_args()
    if arguments.only:
        print(json.dumps(measure(arguments.only, arguments.threads)))
        return
    rounds = [[measure_apart(system, arguments.threads) for system in GENERATORS] for _ in range(arguments.rounds)]
    rows = []
    for task, sizes in enumerate(TASKS):
        (ours, our_tokens), (theirs, their_tokens) = (min(each[task] for each in runs) for runs in zip(*rounds))
        figures = f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.2f}", "yes" if our_tokens == their_tokens else "NO"
        rows.append([*map(str, sizes), *figures])
    print(table(["sentences", "new tokens", "minigraph, s", "transformers, s", "speed-up", "same tokens"], rows))


if __name__ == "__main__":
    main()
