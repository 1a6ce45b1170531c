"""Invent the graded answers and the search results of the samples: python sample_runs/make_graded.py"""

from pathlib import Path

import numpy as np
import pandas as pd

HERE = Path(__file__).parent
OPERATIONS = {"sums": ("plus", np.add), "differences": ("minus", np.subtract), "products": ("times", np.multiply)}


def prompts(rows=300):
    """No language model was run. Each invented prompt is right with a chance that depends on the question."""
    random = np.random.default_rng(3)
    topic, (first, second) = random.choice(list(OPERATIONS), rows), random.integers(12, 900, (2, rows))
    asked = [f"{a} {OPERATIONS[kind][0]} {b}" for kind, a, b in zip(topic, first, second, strict=True)]
    solution = np.array([OPERATIONS[kind][1](a, b) for kind, a, b in zip(topic, first, second, strict=True)])
    ease = random.normal(1.5, 1.5, rows) - 2 * (topic == "products")
    styles = {
        "v1_terse": (0.0, 0.5, "{1}"),
        "v2_stepwise": (1.0, 1.3, "Taking it one digit at a time and carrying as I go, {0} comes to {1}."),
        "v3_polite": (0.1, 0.7, "Happy to help! {0} is {1}."),
    }
    (HERE / "prompts").mkdir(exist_ok=True)
    for name, (skill, pace, wording) in styles.items():
        correct = ease + skill + random.normal(0, 0.9, rows) > 0
        said = solution + ~correct * random.choice([-100, -10, 1, 10], rows)
        table = {
            "id": [f"q{row:03}" for row in range(rows)],
            "topic": topic,
            "question": [f"What is {each}?" for each in asked],
            "answer": list(map(wording.format, asked, said)),
            "correct": np.where(correct, "pass", "fail"),
            "judge": np.rint(random.normal(2.2 + 1.7 * correct + 0.4 * skill, 0.8)).clip(1, 5).astype(int),
            "seconds": random.gamma(4, pace / 4, rows).round(2),
        }
        pd.DataFrame(table).to_csv(HERE / "prompts" / f"{name}.csv", index=False, lineterminator="\n")


def search(queries=80, candidates=60, depth=25):
    """Two invented retrievers see each document's relevance through noise, and list their best."""
    random = np.random.default_rng(4)
    relevance = random.choice(3, (queries, candidates), p=[0.88, 0.08, 0.04])
    relevance[:, 0] = 1 + (random.random(queries) < 0.5)
    documents = random.permutation(queries * candidates).reshape(relevance.shape)
    shared_noise, clarity = random.normal(size=relevance.shape), random.uniform(0.3, 1.7, (queries, 1))
    files = {"qrels.txt": [f"{q + 101} 0 d{documents[q, d]} {relevance[q, d]}" for q, d in np.argwhere(relevance)]}
    for name, skill in {"keyword": 1.0, "dense": 1.25}.items():
        scores = 10 + skill * clarity * relevance + 0.8 * shared_noise + 0.6 * random.normal(size=relevance.shape)
        files[f"{name}.txt"] = [
            f"{q + 101} Q0 d{documents[q, d]} {rank} {scores[q, d]:.4f} {name}"
            for q in range(queries)
            for rank, d in enumerate(np.argsort(-scores[q])[:depth], 1)
        ]
    (HERE / "search").mkdir(exist_ok=True)
    for name, lines in files.items():
        (HERE / "search" / name).write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


if __name__ == "__main__":
    prompts()
    search()
