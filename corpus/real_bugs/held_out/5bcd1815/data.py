from pathlib import Path
from random import Random

from corpus.real_bugs.files import write_jsonl


def write(folder: Path, rng: Random) -> None:
    courses = [{"id": f"K{n}", "skills": [rng.randint(0, 3) for _ in range(4)]} for n in range(8)]
    posts = [
        {
            "id": f"post-{n}",
            "open": n != 3,
            "needs": [rng.randint(0, 3) if n else 3 for _ in range(4)],
        }
        for n in range(5)
    ]
    results = [{"applicant": "A00", "course": course["id"], "grade": 5} for course in courses]
    for n in range(1, 25):
        results += [
            {"applicant": f"A{n:02}", "course": course["id"], "grade": rng.randint(1, 5)}
            for course in rng.sample(courses, rng.randint(2, 7))
        ]
    write_jsonl(folder / "courses.jsonl", courses)
    write_jsonl(folder / "posts.jsonl", posts)
    write_jsonl(folder / "results.jsonl", results)
